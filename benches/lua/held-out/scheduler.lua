-- Coroutines as tasks: a scheduler with timers and bounded channels, and a short task for some requests.
local scale = tonumber(arg and arg[1]) or 1

local ready, first, last = {}, 1, 0
local timers, sleeping, now, switches = {}, 0, 0, 0

local function wake(task)
  last = last + 1
  ready[last] = task
end

local function spawn(body) wake(coroutine.create(body)) end
local function sleep(ticks) coroutine.yield("sleep", ticks) end

local Channel = {}
Channel.__index = Channel
local function channel(room) return setmetatable({ room = room, senders = {}, receivers = {} }, Channel) end

function Channel:send(value)
  while #self >= self.room do coroutine.yield("wait", self.senders) end
  self[#self + 1] = value
  if self.receivers[1] then wake(table.remove(self.receivers, 1)) end
end

function Channel:receive()
  while #self == 0 do coroutine.yield("wait", self.receivers) end
  if self.senders[1] then wake(table.remove(self.senders, 1)) end
  return table.remove(self, 1)
end

local function step(task)
  local _, request, argument = assert(coroutine.resume(task))
  switches = switches + 1
  if request == "wait" then
    table.insert(argument, task)
  elseif request == "sleep" then
    local due = timers[now + argument] or {}
    due[#due + 1], timers[now + argument], sleeping = task, due, sleeping + 1
  end
end

local requests, sum = channel(4), 0
for client = 1, 30 do
  spawn(function()
    local replies = channel(1)
    for i = 1, math.ceil(11000 * scale) do
      requests:send({ value = client * i, replies = replies })
      local reply = replies:receive()
      sum = (sum * 3 + reply) % 1000000007
      if i % 3 == 0 then sleep(client % 5 + 1) end
    end
  end)
end
for _ = 1, 5 do
  spawn(function()
    while true do
      local request = requests:receive()
      if request.value % 7 == 0 then
        spawn(function()
          sleep(2)
          request.replies:send(now)
        end)
      else
        request.replies:send(request.value + 1)
      end
    end
  end)
end

repeat
  while first <= last do
    local task = ready[first]
    ready[first], first = nil, first + 1
    step(task)
  end
  now = now + 1
  for _, task in ipairs(timers[now] or {}) do
    sleeping = sleeping - 1
    wake(task)
  end
  timers[now] = nil
until first > last and sleeping == 0
print(sum, switches, now)
