-- Float kernels: bodies under gravity, heat on a grid, and an escape-time fractal.
local scale = tonumber(arg and arg[1]) or 1
local sqrt = math.sqrt

local bodies = {}
for i = 1, 8 do
  bodies[i] = { x = i * 1.5, y = i % 3 - 1.25, z = i % 2 + 0.5, vx = 0.0, vy = 0.1 * i, vz = -0.05, mass = 1 / i }
end

local function advance(dt)
  for i = 1, #bodies do
    local a = bodies[i]
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local square = dx * dx + dy * dy + dz * dz + 0.1
      local pull = dt / (square * sqrt(square))
      local on_a, on_b = pull * b.mass, pull * a.mass
      a.vx, a.vy, a.vz = a.vx - dx * on_a, a.vy - dy * on_a, a.vz - dz * on_a
      b.vx, b.vy, b.vz = b.vx + dx * on_b, b.vy + dy * on_b, b.vz + dz * on_b
    end
    a.x, a.y, a.z = a.x + a.vx * dt, a.y + a.vy * dt, a.z + a.vz * dt
  end
end

local size, grid = 48, {}
for y = 1, size do
  grid[y] = {}
  for x = 1, size do grid[y][x] = y == 1 and 100.0 or 0.0 end
end

local function relax()
  for y = 2, size - 1 do
    local above, row, below = grid[y - 1], grid[y], grid[y + 1]
    for x = 2, size - 1 do row[x] = 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]) end
  end
end

local function escape(cx, cy)
  local x, y, n = 0.0, 0.0, 0
  while n < 60 and x * x + y * y < 4.0 do x, y, n = x * x - y * y + cx, 2.0 * x * y + cy, n + 1 end
  return n
end

local turns = 0
for round = 1, math.ceil(930 * scale) do
  for _ = 1, 40 do advance(0.001) end
  for _ = 1, 3 do relax() end
  for x = 1, 200 do turns = turns + escape(x / 80 - 2, round % 50 / 50) end
end
print(string.format("%.4f %.4f %d", bodies[1].x, grid[10][10], turns))
