-- Float kernels: a Fourier transform, Gaussian elimination, and Runge-Kutta steps.
local scale = tonumber(arg and arg[1]) or 1

local seed = 5278
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function transform(re, im, n)
  local j = 0
  for i = 1, n - 1 do
    local bit = math.floor(n / 2)
    while j >= bit do j, bit = j - bit, math.floor(bit / 2) end
    j = j + bit
    if i < j then re[i + 1], re[j + 1], im[i + 1], im[j + 1] = re[j + 1], re[i + 1], im[j + 1], im[i + 1] end
  end
  local half = 1
  while half < n do
    for k = 0, half - 1 do
      local c, s = math.cos(math.pi * k / half), -math.sin(math.pi * k / half)
      for a = k + 1, n, half * 2 do
        local b = a + half
        local x, y = re[b] * c - im[b] * s, re[b] * s + im[b] * c
        re[a], im[a], re[b], im[b] = re[a] + x, im[a] + y, re[a] - x, im[a] - y
      end
    end
    half = half * 2
  end
end

local function log_determinant(n)
  local rows, result = {}, 0.0
  for i = 1, n do
    rows[i] = {}
    for j = 1, n do rows[i][j] = random(100) / 100 + (i == j and n or 0) end
  end
  for k = 1, n do
    local pivot = rows[k]
    result = result + math.log(math.abs(pivot[k]))
    for i = k + 1, n do
      local row = rows[i]
      local factor = row[k] / pivot[k]
      for j = k, n do row[j] = row[j] - factor * pivot[j] end
    end
  end
  return result
end

local function slope(t, y) return t / (1.0 + t * t) - 0.5 * y end

local function integrate(y, h, steps)
  for i = 0, steps - 1 do
    local t = i * h
    local a = slope(t, y)
    local b = slope(t + h / 2, y + h / 2 * a)
    local c = slope(t + h / 2, y + h / 2 * b)
    y = y + h / 6 * (a + 2 * b + 2 * c + slope(t + h, y + h * c))
  end
  return y
end

local sum = 0.0
for round = 1, math.ceil(370 * scale) do
  local re, im = {}, {}
  for i = 1, 1024 do re[i], im[i] = random(200) / 100 - 1, 0.0 end
  transform(re, im, 1024)
  sum = sum + math.sqrt(re[9] ^ 2 + im[9] ^ 2) + log_determinant(40) + integrate(round / 10, 0.002, 2000)
end
print(string.format("%.3f", sum))
