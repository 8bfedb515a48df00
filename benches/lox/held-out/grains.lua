-- Soft grains fall and pile up in a shaken box. A grid of linked cells finds the pairs that touch.
local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local noise = 0.271
local function random() noise = 3.99 * noise * (1 - noise); return noise end

local step, stiffness, damping = 0.02, 150, 1.5

local Grain = class()
local function newGrain(x, y, radius)
  local grain = { x = x, y = y, vx = random() - 0.5, vy = 0, radius = radius, mass = 6 * radius * radius, next = nil }
  return setmetatable(grain, Grain)
end
function Grain:push(fx, fy)
  self.vx = self.vx + step * fx / self.mass
  self.vy = self.vy + step * fy / self.mass
end
-- Pushes the two apart, and says whether they touched.
function Grain:collide(other)
  local dx, dy = other.x - self.x, other.y - self.y
  local reach = self.radius + other.radius
  local overlap = reach * reach - dx * dx - dy * dy
  if overlap <= 0 then return false end
  local parting = (other.vx - self.vx) * dx + (other.vy - self.vy) * dy
  local force = stiffness * overlap - damping * parting
  other:push(force * dx, force * dy)
  self:push(-force * dx, -force * dy)
  return true
end
function Grain:move(size, tilt)
  self:push(tilt * self.mass, -self.mass)
  self.x = self.x + step * self.vx
  self.y = self.y + step * self.vy
  if self.x < 0 and self.vx < 0 or self.x > size and self.vx > 0 then self.vx = -0.8 * self.vx end
  if self.y < 0 and self.vy < 0 or self.y > size and self.vy > 0 then self.vy = -0.8 * self.vy end
end

local Cell = class()
local function newCell(x, y, west, south)
  local self = { x = x, y = y, west = west, south = south, east = nil, north = nil, grains = nil, next = nil }
  if west then west.east = self end
  if south then south.north = self end
  return setmetatable(self, Cell)
end
function Cell:add(grain) grain.next = self.grains; self.grains = grain end
-- The cell that a grain belongs in, found by walking from this one.
function Cell:home(grain)
  if grain.x < self.x and self.west then return self.west:home(grain) end
  if grain.x >= self.x + 1 and self.east then return self.east:home(grain) end
  if grain.y < self.y and self.south then return self.south:home(grain) end
  if grain.y >= self.y + 1 and self.north then return self.north:home(grain) end
  return self
end

local Box = class()
local function newBox(size)
  local self = setmetatable({ size = size, cells = nil, contacts = 0, crossings = 0 }, Box)
  local below
  for y = 0, size - 1 do
    local west, south = nil, below
    for x = 0, size - 1 do
      local cell = newCell(x, y, west, south)
      cell.next = self.cells
      self.cells = cell
      if random() > 0.4 then cell:add(newGrain(x + 0.5, y + 0.5, 0.3 + 0.2 * random())) end
      if x == 0 then below = cell end
      west, south = cell, south and south.east
    end
  end
  return self
end
function Box:meet(grain, other)
  while other do
    if grain:collide(other) then self.contacts = self.contacts + 1 end
    other = other.next
  end
end
function Box:interact(cell)
  local north, grain = cell.north, cell.grains
  while grain do
    self:meet(grain, grain.next)
    if cell.east then self:meet(grain, cell.east.grains) end
    if north then
      self:meet(grain, north.grains)
      if north.west then self:meet(grain, north.west.grains) end
      if north.east then self:meet(grain, north.east.grains) end
    end
    grain = grain.next
  end
end
function Box:refile(cell)
  local grain = cell.grains
  cell.grains = nil
  while grain do
    local next, home = grain.next, cell:home(grain)
    if home ~= cell then self.crossings = self.crossings + 1 end
    home:add(grain)
    grain = next
  end
end
function Box:advance(tilt)
  local cell = self.cells
  while cell do self:interact(cell); cell = cell.next end
  cell = self.cells
  while cell do
    local grain = cell.grains
    while grain do grain:move(self.size, tilt); grain = grain.next end
    cell = cell.next
  end
  cell = self.cells
  while cell do self:refile(cell); cell = cell.next end
end
function Box:countBelow(height)
  local count, cell = 0, self.cells
  while cell do
    local grain = cell.grains
    while grain do
      if grain.y < height then count = count + 1 end
      grain = grain.next
    end
    cell = cell.next
  end
  return count
end

local box = newBox(24)
local tilt = 0.6
for _ = 1, 25 do
  box.contacts = 0
  for _ = 1, 150 do box:advance(tilt) end
  tilt = -tilt
end
print(("%d\n%d\n%d"):format(box.contacts, box.crossings, box:countBelow(6)))
