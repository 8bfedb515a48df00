-- Loops over numbers in locals: the Mandelbrot set, and an integral.
local function mandelbrot(size)
  local inside = 0
  for row = 0, size - 1 do
    for column = 0, size - 1 do
      local cr, ci = 2 * column / size - 1.5, 2 * row / size - 1
      local zr, zi, turns = 0.0, 0.0, 0
      while turns < 100 and zr * zr + zi * zi <= 4.0 do
        local next = zr * zr - zi * zi + cr
        zi = 2.0 * zr * zi + ci
        zr = next
        turns = turns + 1
      end
      if turns == 100 then inside = inside + 1 end
    end
  end
  return inside
end

local function integrate(steps)
  local width, sum = 1 / steps, 0.0
  for i = 0, steps - 1 do
    local x = (i + 0.5) * width
    sum = sum + 4.0 / (1.0 + x * x)
  end
  return sum * width
end

print(("%g"):format(mandelbrot(400)))
print(("%g"):format(integrate(5000000)))
