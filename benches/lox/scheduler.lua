-- A discrete-event simulation of a workshop: a skew heap of events, and stations that pass jobs on.
local function class(parent)
  local methods = {}
  for name, method in pairs(parent or {}) do methods[name] = method end
  methods.__index = methods
  return methods
end

local function merge(a, b)
  if a == nil then return b end
  if b == nil then return a end
  if b.time < a.time then return merge(b, a) end
  local merged = merge(a.right, b)
  a.right = a.left
  a.left = merged
  return a
end

local Clock = class()
function Clock:random() self.noise = 3.97 * self.noise * (1 - self.noise); return self.noise end
function Clock:after(delay, action)
  self.events = merge(self.events, { time = self.now + delay, action = action, left = nil, right = nil })
end
function Clock:run(limit)
  while self.events and self.events.time < limit do
    local event = self.events
    self.events = merge(event.left, event.right)
    self.now = event.time
    event.action()
  end
end

local Queue = class()
function Queue:push(job)
  if self.first then self.last.next = job else self.first = job end
  self.last = job
  self.length = self.length + 1
end
function Queue:pop()
  local job = self.first
  self.first = job.next
  job.next = nil
  self.length = self.length - 1
  return job
end

local function station(kind, clock, workers, pace, next)
  local waiting = setmetatable({ length = 0 }, Queue)
  return setmetatable({ clock = clock, idle = workers, pace = pace, next = next, waiting = waiting }, kind)
end

local Station = class()
function Station:accept(job) self.waiting:push(job); self:start() end
function Station:duration() return self.pace * self.clock:random() end
function Station:finish(job) self.next:accept(job) end
function Station:start()
  if self.idle == 0 or self.waiting.length == 0 then return end
  local job = self.waiting:pop()
  self.idle = self.idle - 1
  local function done() self.idle = self.idle + 1; self:finish(job); self:start() end
  self.clock:after(self:duration(job), done)
end

local Oven = class(Station)
function Oven:duration(job)
  if job.kind == "large" then return 2 * Station.duration(self, job) end
  return Station.duration(self, job)
end

local Inspector = class(Station)
function Inspector:finish(job)
  if self.clock:random() < 0.2 then self.repair:accept(job) else Station.finish(self, job) end
end

local Balancer = class()
function Balancer:accept(job)
  if self.left.waiting.length < self.right.waiting.length then self.left:accept(job) else self.right:accept(job) end
end

local Exit = class()
function Exit:accept(job) self.count = self.count + 1; self.delay = self.delay + (self.clock.now - job.born) end

local function line(clock, exit)
  local inspector = station(Inspector, clock, 2, 1.2, exit)
  local left, right = station(Oven, clock, 3, 4, inspector), station(Oven, clock, 2, 3, inspector)
  local ovens = setmetatable({ left = left, right = right }, Balancer)
  inspector.repair = station(Station, clock, 1, 2, ovens)
  local cutter = station(Station, clock, 2, 2, ovens)
  local function arrive()
    cutter:accept({ born = clock.now, kind = clock:random() > 0.8 and "large" or "small", next = nil })
    clock:after(2 * clock:random(), arrive)
  end
  clock:after(clock:random(), arrive)
end

local timer = setmetatable({ now = 0, noise = 0.271 }, Clock)
local exit = setmetatable({ clock = timer, count = 0, delay = 0 }, Exit)
for _ = 1, 12 do line(timer, exit) end
timer:run(4000)
print(("%g\n%g"):format(exit.count, exit.delay / exit.count))
