-- What commit.lua and expire.lua share. Lua's numbers are doubles, exact up to 2^53.
local state, heads, texts, rows, times, early, tombstones, deletions, edits, sources, log =
  unpack(KEYS)

local number = tonumber(redis.call('HGET', state, 'number')) or 0
local added, removed = {}, {}

local function whole(value) return string.format('%d', value) end

-- A head (see order.py) starts with whether the document is there, then its latest time.
local function latest_time(head) return (struct.unpack('<d', head, 2)) end
local function not_live(head) return '\0' .. head:sub(2) end

-- Take a document out of the store, and tell whether it was there.
local function remove(id)
  local row = redis.call('HGET', rows, id)
  if not row then return false end
  removed[#removed + 1] = struct.pack('<I4c0I4c0', #id, id, #row, row)
  redis.call('HDEL', rows, id)
  redis.call('HDEL', texts, id)
  redis.call('ZREM', times, id)
  redis.call('ZREM', early, id)
  redis.call('ZREM', edits, id)
  return true
end

local function append_to_log()
  if #added + #removed == 0 then return end
  local position = redis.call('HINCRBY', state, 'position', 1)
  -- A store that has lost its end gives out the same positions again, but not the same stamps.
  local previous, stamp = redis.call('HGET', state, 'stamp') or '', table.concat(redis.call('TIME'))
  redis.call('HSET', state, 'stamp', stamp)
  redis.call('XADD', log, whole(position) .. '-0', 'number', whole(number),
    'previous', previous, 'stamp', stamp,
    'added', table.concat(added), 'removed', table.concat(removed))
end
