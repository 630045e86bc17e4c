-- Retention. Remove up to ARGV[3] of the documents that are older than the time ARGV[1] or not
-- among the ARGV[2] newest, and move the watermark past them. Returns how many went.

local most = tonumber(ARGV[3])
local due = math.max(
  redis.call('ZCOUNT', times, '-inf', '(' .. ARGV[1]),
  redis.call('ZCARD', times) - tonumber(ARGV[2]))
if due <= 0 then return 0 end

local oldest = redis.call('ZRANGE', times, 0, math.min(due, most) - 1, 'WITHSCORES')
mark_id, mark_time = oldest[#oldest - 1], tonumber(oldest[#oldest])
redis.call('HSET', state, 'mark_time', oldest[#oldest], 'mark_id', mark_id)
for i = 1, #oldest, 2 do
  local id = oldest[i]
  remove(id)
  -- The head can go too, unless a replay of some other version would get past the watermark.
  local latest = struct.unpack('<d', redis.call('HGET', heads, id), 25)
  if expired(latest, id) then
    redis.call('HDEL', heads, id)
  else
    redis.call('ZADD', graves, string.format('%d', latest), id)
  end
end
local before = '(' .. oldest[#oldest]
for _, id in ipairs(redis.call('ZRANGE', graves, '-inf', before, 'BYSCORE', 'LIMIT', 0, most)) do
  redis.call('HDEL', heads, id)
  redis.call('ZREM', graves, id)
end
append_to_log()
return #oldest / 2
