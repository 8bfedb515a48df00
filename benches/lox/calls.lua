-- Recursive calls, to functions that are named and to one that is passed as a value.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function tak(self, x, y, z)
  if y >= x then return z end
  return self(self, self(self, x - 1, y, z), self(self, y - 1, z, x), self(self, z - 1, x, y))
end

print(("%g"):format(fib(33)))
print(("%g"):format(tak(tak, 27, 18, 9)))
