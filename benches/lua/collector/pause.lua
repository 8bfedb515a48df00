-- The collector's longest pause, while a million objects are alive and are slowly replaced.
local scale = tonumber(arg and arg[1]) or 1
local clock = os.clock

local shelves = {}
for s = 1, 1000 do
  local shelf = {}
  for i = 1, 1000 do shelf[i] = { id = i, weight = s } end
  shelves[s] = shelf
end

-- At scale 1 it allocates three times what is alive, and keeps half of that, so that a collector
-- with generations has to collect the old one too.
local recent, seed, longest = {}, 1, 0
local before = clock()
for _ = 1, math.ceil(30000 * scale) do
  for i = 1, 100 do
    local object = { id = i, weight = seed }
    if i % 2 == 0 then
      seed = seed * 16807 % 2147483647
      shelves[seed % 1000 + 1][seed % 999983 % 997 + 1] = object
    else
      recent[i] = object
    end
  end
  local now = clock()
  longest, before = math.max(longest, now - before), now
end
print(("longest pause: %.3f ms"):format(longest * 1000))
