-- Varargs and multiple results: an event emitter with bound arguments and wrapped listeners.
local scale = tonumber(arg and arg[1]) or 1
local unpack = table.unpack or unpack

local function total(...)
  local sum = 0
  for i = 1, select("#", ...) do sum = sum + (select(i, ...) or 0) end
  return sum
end

local function bind(f, first) return function(...) return f(first, ...) end end
local function divide(a, b) return math.floor(a / b), a % b end

local listeners, queue, sum, calls = {}, {}, 0, 0

local function counted(f)
  local function finish(...)
    calls = calls + 1
    return ...
  end
  return function(...) return finish(f(...)) end
end

local function emit(...)
  for i = 1, #listeners do
    local a, b = listeners[i](...)
    sum = (sum * 3 + a + (b or 0)) % 1000000007
  end
end

local function post(...) queue[#queue + 1] = { n = select("#", ...), ... } end

listeners[1] = bind(bind(total, 1), 2)
listeners[2] = counted(function(a) return divide(a, 7) end)
listeners[3] = counted(function(a, ...) return math.max(a, total(...)), select("#", ...) end)

for round = 1, math.ceil(18000 * scale) do
  for i = 1, 10 do
    post(i, divide(round, i))
    post(round, nil, i, 4, 5)
    emit(i)
  end
  for i = 1, #queue do
    emit(unpack(queue[i], 1, queue[i].n))
    queue[i] = nil
  end
end
print(sum, calls)
