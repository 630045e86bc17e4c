-- Carry out a plan (see changes.py) and return 1, or return 0 if the store is no longer as the plan
-- saw it. ARGV is a run of groups, each after its count; Documents.apply makes them.

local at = 1
local function each(size, handle)
  local first = at + 1
  at = first + size * tonumber(ARGV[at])
  for i = first, at - 1, size do handle(unpack(ARGV, i, i + size - 1)) end
end

local as_seen = true
for _, key in ipairs({state, heads, sources}) do
  each(2, function(field, value)
    as_seen = as_seen and (redis.call('HGET', key, field) or '') == value
  end)
end
if not as_seen then return 0 end

each(2, function(source, clusters) redis.call('HSET', sources, source, clusters) end)

each(8, function(action, id, head, time, early_arrival, text, kept, logged)
  local is_new = redis.call('HSET', heads, id, head) == 1
  if action == 'note' then
    redis.call('ZADD', tombstones, 'XX', whole(latest_time(head)), id)
    return
  end
  local existed = not is_new and remove(id)
  if action ~= 'put' then
    redis.call('ZADD', tombstones, whole(latest_time(head)), id)
    if existed and action == 'delete' then
      number = number + 1
      redis.call('ZADD', deletions, whole(number), id)
    end
    return
  end
  if not is_new and not existed then
    redis.call('ZREM', tombstones, id)
    redis.call('ZREM', deletions, id)
  end
  number = number + 1
  local packed = struct.pack('<i8', number)
  added[#added + 1] = packed
  added[#added + 1] = logged
  redis.call('HSET', rows, id, packed .. kept)
  redis.call('HSET', texts, id, text)
  redis.call('ZADD', times, time, id)
  if not is_new then redis.call('ZADD', edits, whole(number), id) end
  if early_arrival ~= '' then redis.call('ZADD', early, early_arrival, id) end
end)

redis.call('HSET', state, 'number', whole(number))  -- always: WAIT needs a write to wait for
append_to_log()
return 1
