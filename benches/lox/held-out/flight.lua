-- Range tables: an adaptive Runge-Kutta integrator flies projectiles through wind, and bisection aims them.
local function class()
  local methods = {}
  methods.__index = methods
  return methods
end

local function abs(x)
  if x < 0 then return -x end
  return x
end

local function sqrt(x)
  local guess = 1
  while guess * guess < x do guess = guess * 4 end
  while abs(guess * guess - x) > 0.000001 * x do guess = (guess + x / guess) / 2 end
  return guess
end

local State = class()
local function newState(x, y, vx, vy) return setmetatable({ x = x, y = y, vx = vx, vy = vy }, State) end
function State:along(rate, time)
  return newState(self.x + time * rate.x, self.y + time * rate.y, self.vx + time * rate.vx, self.vy + time * rate.vy)
end
function State:distance(other)
  return abs(self.x - other.x) + abs(self.y - other.y) + abs(self.vx - other.vx) + abs(self.vy - other.vy)
end

-- A function that is straight between the points it is given, in rising order of x.
local Curve = class()
local function curve(x, y, next) return setmetatable({ x = x, y = y, next = next }, Curve) end
function Curve:at(x)
  if x <= self.x then return self.y end
  local low = self
  while low.next and low.next.x < x do low = low.next end
  local high = low.next
  if not high then return low.y end
  return low.y + (high.y - low.y) * (x - low.x) / (high.x - low.x)
end

local density = curve(0, 1.225, curve(1000, 1.112, curve(2500, 0.957, curve(5000, 0.736, curve(10000, 0.414)))))
local drag = curve(250, 0.15, curve(310, 0.22, curve(350, 0.41, curve(450, 0.36, curve(700, 0.27)))))

-- The equations of motion, as a function from a state to its rate of change.
local function motion(bulk, wind)
  return function(state)
    local airX = state.vx - wind * (1 + state.y / 2000)
    local speed = sqrt(airX * airX + state.vy * state.vy)
    local braking = bulk * density:at(state.y) * drag:at(speed) * speed
    return newState(state.vx, state.vy, -braking * airX, -9.81 - braking * state.vy)
  end
end

local Integrator = class()
function Integrator:step(rate, state, time)
  local a = rate(state)
  local b = rate(state:along(a, time / 2))
  local c = rate(state:along(b, time / 2))
  local d = rate(state:along(c, time))
  return state:along(a, time / 6):along(b, time / 3):along(c, time / 3):along(d, time / 6)
end
-- Where the projectile lands. One whole step against two halves gives the error.
function Integrator:range(rate, state)
  local time = 0.5
  while true do
    local coarse = self:step(rate, state, time)
    local fine = self:step(rate, self:step(rate, state, time / 2), time / 2)
    local error = fine:distance(coarse)
    if error > self.tolerance or fine.y < -5 then
      self.rejected = self.rejected + 1
      time = time / 2
    else
      self.accepted = self.accepted + 1
      if fine.y < 0 then return state.x + (fine.x - state.x) * state.y / (state.y - fine.y) end
      state = fine
      if error < self.tolerance / 10 then time = time * 1.5 end
    end
  end
end

-- The least slope that reaches the target, in 1024ths. It is 1024 if none below that does.
local function aim(integrator, rate, speed, target)
  local low, high = 0, 1024
  while high - low > 1 do
    local middle = (low + high) / 2
    local slope = middle / 1024
    local vx = speed / sqrt(1 + slope * slope)
    if integrator:range(rate, newState(0, 2, vx, vx * slope)) < target then low = middle else high = middle end
  end
  return high
end

local integrator = setmetatable({ tolerance = 0.001, accepted = 0, rejected = 0 }, Integrator)
local slopes, beyond = 0, 0
for speed = 400, 700, 50 do
  for wind = -10, 10, 5 do
    local rate = motion(0.0002, wind)
    for target = 3000, 13000, 800 do
      local slope = aim(integrator, rate, speed, target)
      if slope == 1024 then beyond = beyond + 1 else slopes = slopes + slope end
    end
  end
end
print(("%.0f\n%d\n%d\n%d"):format(slopes, beyond, integrator.accepted, integrator.rejected))
