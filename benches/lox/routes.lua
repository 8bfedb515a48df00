-- Shortest paths over a large grid of linked places, with a pairing heap, while the tolls change.
local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local noise = 0.141
local function random() noise = 3.99 * noise * (1 - noise); return noise end

local Place = class()
local function newPlace() return setmetatable({ roads = nil, search = 0, cost = 0, from = nil, east = nil }, Place) end
function Place:link(other)
  self.roads = { to = other, toll = 1 + 9 * random(), next = self.roads }
  other.roads = { to = self, toll = 1 + 9 * random(), next = other.roads }
end

local function meld(a, b)
  if not a or not b then return a or b end
  if b.cost < a.cost then a, b = b, a end
  b.sibling = a.child
  a.child = b
  return a
end

local Heap = class()
function Heap:push(cost, place) self.top = meld(self.top, { cost = cost, place = place, child = nil, sibling = nil }) end
function Heap:pop()
  local least = self.top
  local paired
  local rest = least.child
  while rest do
    local first = rest
    local second = first.sibling
    rest = second and second.sibling
    local pair = meld(first, second)
    pair.sibling = paired
    paired = pair
  end
  local top
  while paired do
    local next = paired.sibling
    top = meld(top, paired)
    paired = next
  end
  self.top = top
  return least
end

local Country = class()
local function newCountry(size)
  local self = setmetatable({ searches = 0 }, Country)
  local above
  for row = 0, size - 1 do
    local first = newPlace()
    local place = first
    for column = 1, size do
      if above then place:link(above); above = above.east end
      if column < size then place.east = newPlace(); place:link(place.east); place = place.east end
    end
    if row == 0 then self.start = first end
    self.goal = place
    above = first
  end
  return self
end
function Country:route()
  local search = self.searches + 1
  self.searches = search
  local heap = setmetatable({}, Heap)
  self.start.search = search
  heap:push(0, self.start)
  while true do
    local entry = heap:pop()
    local place = entry.place
    if place == self.goal then return entry.cost end
    if entry.cost == place.cost then
      local road = place.roads
      while road do
        local cost, to = entry.cost + road.toll, road.to
        if to.search ~= search or cost < to.cost then
          to.search, to.cost, to.from = search, cost, place
          heap:push(cost, to)
        end
        road = road.next
      end
    end
  end
end
function Country:congest()
  local steps, place = 0, self.goal
  while place do
    local road = place.roads
    while road do road.toll = road.toll * 1.5; road = road.next end
    steps, place = steps + 1, place.from
  end
  return steps
end

local country = newCountry(120)
local cost, steps = 0, 0
for _ = 1, 14 do
  cost = cost + country:route()
  steps = steps + country:congest()
end
print(("%g\n%g"):format(cost, steps))
