-- A ray tracer with shadows and reflections, on vectors that are small immutable objects.
local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

-- Lox has no square root, so both programs work it out.
local function root(x)
  local guess = (1 + x) / 2
  for _ = 1, 8 do guess = (guess + x / guess) / 2 end
  return guess
end

local Vector = class()
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector:plus(v) return vector(self.x + v.x, self.y + v.y, self.z + v.z) end
function Vector:minus(v) return vector(self.x - v.x, self.y - v.y, self.z - v.z) end
function Vector:times(k) return vector(self.x * k, self.y * k, self.z * k) end
function Vector:dot(v) return self.x * v.x + self.y * v.y + self.z * v.z end
function Vector:unit() return self:times(1 / root(self:dot(self))) end

local Sphere = class()
function Sphere:distance(origin, direction)
  local offset = self.centre:minus(origin)
  local along = offset:dot(direction)
  local inside = self.radius * self.radius - (offset:dot(offset) - along * along)
  if inside < 0 then return nil end
  return along - root(inside)
end
function Sphere:normal(point) return point:minus(self.centre):times(1 / self.radius) end

local Plane = class()
function Plane:distance(origin, direction)
  local slope = self.up:dot(direction)
  if slope >= 0 then return nil end
  return -self.up:dot(origin) / slope
end
function Plane:normal() return self.up end

local Scene = class()
function Scene:nearest(origin, direction)
  local best
  local body = self.bodies
  while body do
    local distance = body:distance(origin, direction)
    if distance and distance > 0.01 and (not best or distance < best.distance) then
      best = { body = body, distance = distance }
    end
    body = body.next
  end
  return best
end
function Scene:trace(origin, direction, bounces)
  local hit = self:nearest(origin, direction)
  if not hit then return self.sky end
  local point = origin:plus(direction:times(hit.distance))
  local normal = hit.body:normal(point)
  local light = normal:dot(self.sun)
  if light < 0 or self:nearest(point, self.sun) then light = 0 end
  local colour = hit.body.colour:times(0.1 + light)
  if bounces == 0 then return colour end
  local mirrored = direction:minus(normal:times(2 * normal:dot(direction)))
  return colour:plus(self:trace(point, mirrored, bounces - 1):times(hit.body.shine))
end

local bodies = setmetatable({ up = vector(0, 1, 0), colour = vector(0.6, 0.6, 0.5), shine = 0.2 }, Plane)
for i = 0, 5 do
  local centre, colour = vector(i * 1.5 - 4, 1, 5 + i * (5 - i) / 3), vector(i / 6, 0.4, 1 - i / 6)
  bodies = setmetatable({ centre = centre, radius = 0.7, colour = colour, shine = 0.5, next = bodies }, Sphere)
end
local scene = setmetatable({ bodies = bodies, sun = vector(1, 2, -1):unit(), sky = vector(0.2, 0.3, 0.7) }, Scene)
local eye = vector(0, 1.5, 0)
local exposure = vector(0, 0, 0)
local size = 180
for row = 0, size - 1 do
  for column = 0, size - 1 do
    local direction = vector(column / size - 0.5, 0.3 - row / size, 0.7):unit()
    exposure = exposure:plus(scene:trace(eye, direction, 3))
  end
end
print(("%g\n%g\n%g"):format(exposure.x, exposure.y, exposure.z))
