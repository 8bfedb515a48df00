-- Coroutines as iterators: a walk that yields from deep recursion, permutations, and a chain of filters.
local scale = tonumber(arg and arg[1]) or 1

local wrap, yield = coroutine.wrap, coroutine.yield

local function tree(low, high)
  if low > high then return nil end
  local middle = math.floor((low + high) / 2)
  return { key = middle, left = tree(low, middle - 1), right = tree(middle + 1, high) }
end

local function walk(node)
  if node then
    walk(node.left)
    yield(node.key)
    walk(node.right)
  end
end

local function permute(items, n)
  if n <= 1 then return yield(items) end
  for i = 1, n do
    items[i], items[n] = items[n], items[i]
    permute(items, n - 1)
    items[i], items[n] = items[n], items[i]
  end
end

local function without_multiples(prime, source)
  return wrap(function()
    for n in source do
      if n % prime ~= 0 then yield(n) end
    end
  end)
end

local root, sum = tree(1, 1000), 0
for _ = 1, math.ceil(1500 * scale) do
  for key in wrap(function() walk(root) end) do sum = sum + key end
  for p in wrap(function() permute({ 1, 2, 3, 4, 5, 6 }, 6) end) do
    sum = (sum * 3 + p[1] * p[4]) % 1000000007
  end
  local source = wrap(function() for n = 2, 200 do yield(n) end end)
  for _ = 1, 30 do
    local prime = source()
    sum, source = sum + prime, without_multiples(prime, source)
  end
end
print(sum)
