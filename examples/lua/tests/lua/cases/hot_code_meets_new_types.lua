-- Each function gets hot with one kind of value, and then meets the others.
local function hot(f, ...)
  for _ = 1, 1500 do f(...) end
  return f
end

local Money = {}
local function money(n) return setmetatable({ n = n }, Money) end
local function amount(x) return type(x) == "table" and x.n or x end
Money.__add = function(a, b) return money(amount(a) + amount(b)) end
Money.__lt = function(a, b) return amount(a) < amount(b) end
Money.__tostring = function(m) return "$" .. m.n end

-- The operands beneath a failed guard, and a local that changes its type within a loop.
local function sum(list, total)
  local count = 0
  for i = 1, #list do count, total = count + 1, total + list[i] end
  return count, total, total < 5
end
hot(sum, { 1, 2, 3 }, 0)
for _, list in ipairs { { 1, 2.5, 3 }, { 1, "2", 3 }, { 1, money(2), 3 }, {} } do
  print(sum(list, 0))
  print(hot(sum, list, 0)(list, 1))
end
print(select(2, pcall(sum, { 1, true }, 0)):match("attempt.*value"))

-- A load must not be used again after a store through another name, or after a call.
local function twice(a, b, between)
  local before = a.x + a[1]
  b.x, b[1] = b.x + 1, b[1] + 1
  local after = a.x + a[1]
  between(a)
  return before, after, a.x + a[1]
end
hot(twice, { 0, x = 0 }, { 0, x = 0 }, type)
local same = { 10, x = 20 }
print(twice(same, same, type))
print(twice(same, same, function(t) t.x, t[1] = 0.5, 0.25 end))

-- Fields that are own, inherited, computed and absent.
local function get(object) return object.size end
hot(get, { size = 1 })
local base = { size = 2 }
local middle = setmetatable({}, { __index = base })
local objects = { { other = 0, size = 3 }, setmetatable({}, { __index = middle }), {},
  setmetatable({}, { __index = function(_, key) return #key end }) }
for _, object in ipairs(objects) do print(hot(get, object)(object)) end
middle.size, objects[1].size = 7, nil
print(get(objects[1]), get(objects[2]))

-- A metamethod that is hot can still yield, fail, and write to its caller.
local mode
local proxy = setmetatable({}, { __newindex = function(_, key, value)
  if mode == "yield" then coroutine.yield(key, value) elseif mode == "fail" then error("refused", 0) end
  if mode == "write" then debug.setlocal(2, 1, 0.5) end
end })
local function put(n)
  proxy[n] = n + 1
  return n + n
end
hot(put, 1)
mode = "yield"
local step = coroutine.wrap(put)
print(step(20))
print(step())
mode = "fail"
print(pcall(put, 1))
mode = "write"
print(put(1))
