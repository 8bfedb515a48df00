-- A ray tracer: spheres on a chequered floor, with shadows and reflections.
local scale = tonumber(arg and arg[1]) or 1

local Vector = {}
Vector.__index = Vector
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end

local Sphere = { shine = 0.4 }
Sphere.__index = Sphere
function Sphere:distance(origin, direction)
  local offset = self.centre - origin
  local along = offset:dot(direction)
  local square = self.radius ^ 2 - offset:dot(offset) + along * along
  if square > 0 then return along - math.sqrt(square) end
end
function Sphere:normal(point) return (point - self.centre):unit() end
function Sphere:colour() return self.paint end

local ground = { shine = 0.2, up = vector(0, 1, 0), light = vector(1, 1, 1), dark = vector(0.1, 0.1, 0.2) }
function ground:distance(origin, direction)
  if direction.y < 0 then return -origin.y / direction.y end
end
function ground:normal() return self.up end
function ground:colour(point) return (math.floor(point.x) + math.floor(point.z)) % 2 == 0 and self.light or self.dark end

local scene, lamps = { ground }, { vector(-5, 8, -2), vector(6, 5, 1) }
for i = 1, 5 do
  local centre, paint = vector(i * 1.3 - 3.9, 0.7, 4.5 + i % 2), vector(i / 5, 0.5, 1 - i / 5)
  scene[#scene + 1] = setmetatable({ centre = centre, radius = 0.7, paint = paint }, Sphere)
end

local function nearest(origin, direction)
  local found, least = nil, math.huge
  for _, thing in ipairs(scene) do
    local distance = thing:distance(origin, direction)
    if distance and distance > 1e-6 and distance < least then found, least = thing, distance end
  end
  return found, least
end

local function trace(origin, direction, depth)
  local thing, distance = nearest(origin, direction)
  if not thing then return vector(0.3, 0.5, 0.9) end
  local point = origin + direction * distance
  local normal, light = thing:normal(point), 0.1
  for _, lamp in ipairs(lamps) do
    local towards = (lamp - point):unit()
    if not nearest(point, towards) then light = light + 0.5 * math.max(0, normal:dot(towards)) end
  end
  local colour = thing:colour(point) * light
  if depth == 0 then return colour end
  return colour + trace(point, direction - normal * (2 * direction:dot(normal)), depth - 1) * thing.shine
end

local eye, rows, sum = vector(0.03, 1.5, 0.01), math.ceil(280 * scale), 0
for y = 1, rows do
  for x = 1, 120 do
    local colour = trace(eye, vector(x / 120 - 0.5, 0.2 - 0.7 * y / rows, 0.8):unit(), 3)
    sum = sum + colour.x + colour.y + colour.z
  end
end
print(string.format("%.2f", sum))
