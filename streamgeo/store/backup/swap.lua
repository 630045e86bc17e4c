#!lua flags=allow-oom
-- Put a restored store in place at one moment. Returns 0, having changed nothing, if the restore
-- has lost its lease or the store has documents of another writer.
-- ARGV: the lease's token, the store's prefix, the restored keys' prefix, the number of the store's
-- present keys, their names, and then the names of the restored keys.
local lease, rows, barred = unpack(KEYS)
local token, live, staged, present = unpack(ARGV, 1, 4)
local overtaken = redis.call('EXISTS', rows) == 1 and redis.call('GET', barred) ~= token
if redis.call('GET', lease) ~= token or overtaken then return 0 end

local restored_at = 5 + tonumber(present)
for i = 5, restored_at - 1 do redis.call('UNLINK', live .. ARGV[i]) end
for i = restored_at, #ARGV do
  local name = ARGV[i]
  if redis.call('EXISTS', staged .. name) == 1 then  -- it may have expired
    redis.call('RENAME', staged .. name, live .. name)
  end
end
return 1
