-- Varargs and multiple results: lists that live on the stack, and iterators with several values.
local scale = tonumber(arg and arg[1]) or 1
local unpack = table.unpack or unpack

local function map(f, head, ...)
  if head == nil then return end
  return f(head), map(f, ...)
end

local function fold(f, total, head, ...)
  if head == nil then return total end
  return fold(f, f(total, head), ...)
end

local function extremes(...)
  local values = { ... }
  local low, high = values[1], values[1]
  for i = 2, #values do low, high = math.min(low, values[i]), math.max(high, values[i]) end
  return low, high, #values
end

local function euclid(a, b)
  if b == 0 then return a, 1, 0 end
  local divisor, x, y = euclid(b, a % b)
  return divisor, y, x - math.floor(a / b) * y
end

local function window(items, at)
  if at + 3 <= #items then return at + 1, unpack(items, at + 1, at + 3) end
end

local function square(x) return x * x % 1009 end
local function mix(a, b) return (a * 31 + b) % 1000000007 end

local sum = 0
for round = 1, math.ceil(110000 * scale) do
  local items = { map(square, round, round + 1, ("tuples"):byte(1, -1)) }
  sum = fold(mix, sum, extremes(unpack(items)))
  for at, a, b, c in window, items, 0 do
    sum = fold(mix, sum, at, select(-2, euclid(a + c, b)))
  end
end
print(sum)
