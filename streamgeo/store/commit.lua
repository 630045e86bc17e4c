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

-- For a change that leaves the document alone. Its time is still kept, so that retention keeps the
-- head for as long as a replay of that change would get past the watermark.
local function remember(id, old, stamps, latest)
  local head = stamps:sub(1, 24) .. struct.pack('<d', latest) .. old:sub(33)
  if head == old then return end
  redis.call('HSET', heads, id, head)
  redis.call('ZADD', graves, 'XX', string.format('%d', latest), id)
end

local function apply(action, id, head, text, row)
  local version, received, sequence, time, digest = struct.unpack(HEAD, head)
  local old = redis.call('HGET', heads, id)
  local latest = time
  if old then
    latest = math.max(time, (struct.unpack('<d', old, 25)))
    head = struct.pack(HEAD, version, received, sequence, latest, digest)
    local same = old:sub(33) == digest
    if same and action ~= 'delete' and redis.call('HEXISTS', rows, id) == 0 then
      if not older(old, head) then return 'expired' end
    elseif same and action == 'redo' then
      remove(id)
      put(id, time, text, row)
      return 'updated'
    elseif same then
      -- The newer stamp is kept, so that an edit from between the two cannot win later.
      remember(id, old, older(old, head) and head or old, latest)
      return 'unchanged'
    elseif older(head, old) then
      remember(id, old, old, latest)
      return 'outdated'
    end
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
