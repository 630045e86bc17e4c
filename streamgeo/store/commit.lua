-- Apply a batch of changes. ARGV has five values for each: action, id, head, text and row.
-- Returns each one's outcome; documents.py has the meanings.

local function older(a, b)
  for at = 1, 17, 8 do
    local x, y = struct.unpack('<d', a, at), struct.unpack('<d', b, at)
    if x ~= y then return x < y end
  end
  return false
end

local number = tonumber(redis.call('HGET', state, 'number')) or 0

local function put(id, time, text, row)
  number = number + 1
  row = struct.pack('<i8', number) .. row
  added[#added + 1] = row
  redis.call('HSET', rows, id, row)
  redis.call('HSET', texts, id, text)
  redis.call('ZADD', times, string.format('%d', time), id)
end

local function apply(action, id, head, text, row)
  local version, received, sequence, time, digest = struct.unpack(HEAD, head)
  local old = redis.call('HGET', heads, id)
  local latest = time
  if old then
    latest = math.max(time, (struct.unpack('<d', old, 25)))
    head = struct.pack(HEAD, version, received, sequence, latest, digest)
    if old:sub(33) == digest then
      if action == 'redo' and remove(id) then
        put(id, time, text, row)
        return 'updated'
      end
      -- The newer stamp is kept, so that an edit from between the two cannot win later.
      if older(old, head) then
        redis.call('HSET', heads, id, head:sub(1, 24) .. old:sub(25))
      end
      return 'unchanged'
    end
    if older(head, old) then return 'outdated' end
  end
  if action == 'redo' then return 'outdated' end
  local too_old = action ~= 'delete' and expired(time, id)
  if too_old and not old then return 'expired' end
  if action == 'touch' and not too_old then return 'wanted' end

  redis.call('HSET', heads, id, head)
  local existed = old and remove(id)
  if action == 'delete' or too_old then
    redis.call('ZADD', graves, string.format('%d', latest), id)
    return too_old and 'expired' or 'deleted'
  end
  if old and not existed then redis.call('ZREM', graves, id) end
  put(id, time, text, row)
  return old and 'updated' or 'created'
end

local outcomes = {}
for i = 1, #ARGV, 5 do
  outcomes[#outcomes + 1] = apply(unpack(ARGV, i, i + 4))
end
if #added > 0 then redis.call('HSET', state, 'number', string.format('%d', number)) end
append_to_log()
return outcomes
