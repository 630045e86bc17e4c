-- What commit.lua and expire.lua share. Lua's numbers are doubles, exact up to 2^53.
local state, heads, texts, rows, times, graves, log = unpack(KEYS)

-- A head: version, received, sequence; the latest time of any version; the input's hash.
local HEAD = '<ddddc16'
local added, removed = {}, {}

-- Take a document out of the store, and tell whether it was there.
local function remove(id)
  local row = redis.call('HGET', rows, id)
  if not row then return false end
  removed[#removed + 1] = row
  redis.call('HDEL', rows, id)
  redis.call('HDEL', texts, id)
  redis.call('ZREM', times, id)
  return true
end

local function append_to_log()
  if #added + #removed == 0 then return end
  local position = redis.call('HINCRBY', state, 'position', 1)
  redis.call('XADD', log, string.format('%d-0', position),
    'added', table.concat(added), 'removed', table.concat(removed))
end

-- Is (time, id) at or before the retention watermark, in the order of a sorted set?
local mark_time, mark_id = unpack(redis.call('HMGET', state, 'mark_time', 'mark_id'))
mark_time = tonumber(mark_time) or -math.huge
local function expired(time, id)
  if time ~= mark_time then return time < mark_time end
  for i = 1, #id do  -- Lua's own < depends on the server's locale
    local a, b = id:byte(i), mark_id:byte(i) or -1
    if a ~= b then return a < b end
  end
  return true
end
