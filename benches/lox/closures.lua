-- Making closures, calling them, and changing the variables that they share.
local function counter(step)
  local count = 0
  return function() count = count + step; return count end
end

local function compose(f, g)
  return function(x) return f(g(x)) end
end

local function adder(n)
  return function(x) return x + n end
end

local total = 0
for i = 0, 299999 do
  local next = counter(i)
  local shift = compose(adder(1), adder(-i))
  for _ = 1, 5 do total = total + shift(next()) end
end
print(("%g"):format(total))
