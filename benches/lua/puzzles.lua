-- Integer kernels: a sieve, the queens, a knapsack and plain recursion.
local scale = tonumber(arg and arg[1]) or 1

local function primes(limit)
  local composite, count = {}, 0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      count = count + 1
      for j = i * i, limit, i do composite[j] = true end
    end
  end
  return count
end

local function queens(n, row, columns, rising, falling)
  if row > n then return 1 end
  local count = 0
  for c = 1, n do
    if not (columns[c] or rising[row + c] or falling[row - c + n]) then
      columns[c], rising[row + c], falling[row - c + n] = true, true, true
      count = count + queens(n, row + 1, columns, rising, falling)
      columns[c], rising[row + c], falling[row - c + n] = false, false, false
    end
  end
  return count
end

local function knapsack(items, capacity)
  local best = {}
  for w = 0, capacity do best[w] = 0 end
  for item = 1, items do
    local weight, value = item * 37 % 91 + 1, item * 53 % 101
    for w = capacity, weight, -1 do
      local with = best[w - weight] + value
      if with > best[w] then best[w] = with end
    end
  end
  return best[capacity]
end

local function partitions(n, largest)
  if n == 0 then return 1 end
  if n < 0 or largest == 0 then return 0 end
  return partitions(n - largest, largest) + partitions(n, largest - 1)
end

local sum = 0
for round = 1, math.ceil(140 * scale) do
  sum = sum + primes(30000 + round) + queens(8, 1, {}, {}, {}) + knapsack(80, 1000 + round) + partitions(25, 25)
end
print(sum)
