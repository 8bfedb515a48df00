-- Integer kernels: edit distance, long multiplication, shortest paths and modular powers.
local scale = tonumber(arg and arg[1]) or 1

local seed = 5348
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function sequence(length, limit)
  local items = {}
  for i = 1, length do items[i] = random(limit) end
  return items
end

local function distance(a, b)
  local previous, current = {}, {}
  for j = 0, #b do previous[j] = j end
  for i = 1, #a do
    current[0] = i
    for j = 1, #b do
      local cost = previous[j - 1] + (a[i] == b[j] and 0 or 1)
      if previous[j] < cost then cost = previous[j] + 1 end
      if current[j - 1] < cost then cost = current[j - 1] + 1 end
      current[j] = cost
    end
    previous, current = current, previous
  end
  return previous[#b]
end

local function factorial(n)
  local limbs = { 1 }
  for factor = 2, n do
    local carry = 0
    for i = 1, #limbs do
      local product = limbs[i] * factor + carry
      limbs[i], carry = product % 10000, math.floor(product / 10000)
    end
    if carry > 0 then limbs[#limbs + 1] = carry end
  end
  return limbs[#limbs - 1]
end

local function shortest(n)
  local cost = {}
  for i = 1, n do cost[i] = sequence(n, 1000) end
  for k = 1, n do
    for i = 1, n do
      for j = 1, n do
        if cost[i][k] + cost[k][j] < cost[i][j] then cost[i][j] = cost[i][k] + cost[k][j] end
      end
    end
  end
  return cost[1][n]
end

local function power(base, exponent, modulus)
  local result = 1
  while exponent > 0 do
    if exponent % 2 == 1 then result = result * base % modulus end
    base, exponent = base * base % modulus, math.floor(exponent / 2)
  end
  return result
end

local sum = 0
for round = 1, math.ceil(180 * scale) do
  sum = sum + distance(sequence(150, 4), sequence(150, 4)) + factorial(250 + round) + shortest(30)
  for base = 2, 500 do sum = (sum + power(base, 1000000 + round, 9999991)) % 1000000007 end
end
print(sum)
