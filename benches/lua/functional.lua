-- Closures: lazy pipelines, composition, and counters that share their upvalues.
local scale = tonumber(arg and arg[1]) or 1

local function range(first, last)
  local i = first - 1
  return function()
    if i < last then
      i = i + 1
      return i
    end
  end
end

local function map(f, source)
  return function()
    local value = source()
    return value and f(value)
  end
end

local function filter(keep, source)
  return function()
    for value in source do
      if keep(value) then return value end
    end
  end
end

local function fold(f, total, source)
  for value in source do total = f(total, value) end
  return total
end

local function compose(f, g) return function(x) return f(g(x)) end end
local function adder(n) return function(x) return x + n end end

local function account(balance)
  return function(amount) balance = balance + amount end, function() return balance end
end

local sum = 0
for round = 1, math.ceil(13000 * scale) do
  local f = compose(adder(round), function(x) return x * 3 end)
  local kept = filter(function(x) return x % 5 ~= round % 5 end, map(f, range(1, 200)))
  sum = fold(function(a, b) return (a * 31 + b) % 1000000007 end, sum, kept)
  for i = 1, 40 do
    local deposit, balance = account(i)
    deposit(adder(i)(round))
    sum = sum + balance()
  end
end
print(sum)
