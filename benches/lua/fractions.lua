-- Metamethods: exact fractions with every arithmetic operator and comparison, and a callable polynomial.
local scale = tonumber(arg and arg[1]) or 1

local Fraction = {}
Fraction.__index = Fraction

local function fraction(n, d)
  local a, b = math.abs(n), d
  while b ~= 0 do a, b = b, a % b end
  return setmetatable({ n = math.floor(n / a), d = math.floor(d / a) }, Fraction)
end

local function lift(x) return type(x) == "number" and fraction(x, 1) or x end

function Fraction.__add(a, b)
  a, b = lift(a), lift(b)
  return fraction(a.n * b.d + b.n * a.d, a.d * b.d)
end
function Fraction.__sub(a, b) return a + -b end
function Fraction.__mul(a, b) return fraction(a.n * b.n, a.d * b.d) end
function Fraction.__div(a, b) return fraction(a.n * b.d, a.d * b.n) end
function Fraction.__unm(a) return setmetatable({ n = -a.n, d = a.d }, Fraction) end
function Fraction.__eq(a, b) return a.n == b.n and a.d == b.d end
function Fraction.__lt(a, b) return a.n * b.d < b.n * a.d end
function Fraction.__le(a, b) return a.n * b.d <= b.n * a.d end
function Fraction.__tostring(a) return a.n .. "/" .. a.d end

local polynomial = setmetatable({ 2, -3, 1 }, {
  __call = function(self, x)
    local value = lift(0)
    for i = 1, #self do value = value * x + self[i] end
    return value
  end,
})

local sum, largest = 0, lift(0)
for i = 1, math.ceil(120000 * scale) do
  local x, y = fraction(i % 17 + 1, i % 13 + 1), fraction(i % 7 + 1, i % 11 + 2)
  local z = (polynomial(x) - y) / y
  if largest < z then largest = z end
  if x == y or z <= x then sum = sum + 1 end
  sum = (sum * 3 + z.n + z.d) % 1000000007
end
print(sum, tostring(largest))
