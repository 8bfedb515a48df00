local log = ""
local function guard(name)
  return setmetatable({}, { __close = function(_, problem) log = log .. name .. (problem or "") end })
end
local step <const> = 2
local resume = coroutine.wrap(function(...)
  local first <close> = guard("a")
  local n = ...
  repeat
    n = n + step
    if n == 4 then goto again end
    log = log .. coroutine.yield(n)
    ::again::
  until n > 7
  error("done", 0)
end)
while pcall(resume, 0) do log = log .. "." end
return log, #log, not log and 1 or -2 ^ 2
