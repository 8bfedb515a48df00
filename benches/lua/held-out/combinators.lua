-- Closures: a backtracking matcher in continuation-passing style, and memoised recursion.
local scale = tonumber(arg and arg[1]) or 1

local seed = 8295
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function symbol(wanted)
  return function(input, at, continue) return input[at] == wanted and continue(at + 1) end
end

local function either(a, b)
  return function(input, at, continue) return a(input, at, continue) or b(input, at, continue) end
end

local function both(a, b)
  return function(input, at, continue)
    return a(input, at, function(after) return b(input, after, continue) end)
  end
end

local function many(a)
  local function loop(input, at, continue)
    return a(input, at, function(after) return loop(input, after, continue) end) or continue(at)
  end
  return loop
end

local function memoise(define)
  local known, f = {}, nil
  f = define(function(n)
    if not known[n] then known[n] = f(n) end
    return known[n]
  end)
  return f
end

local a, b, c = symbol(1), symbol(2), symbol(3)
local grammar = both(many(either(a, either(b, c))), both(both(a, many(b)), both(c, either(a, b))))

local sum = 0
for round = 1, math.ceil(8200 * scale) do
  local input, matches = {}, 0
  for i = 1, 60 do input[i] = random(3) end
  grammar(input, 1, function(at) matches = matches + at end)
  local stairs = memoise(function(recur)
    return function(n) return n < 3 and round or (recur(n - 1) + recur(n - 3)) % 10007 end
  end)
  sum = (sum * 3 + matches + stairs(30)) % 1000000007
end
print(sum)
