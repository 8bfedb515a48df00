-- Hash tables under churn: a least-recently-used cache, a set of tables, and Life on a sparse board.
local scale = tonumber(arg and arg[1]) or 1

local seed = 4305
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local entries, size, ring = {}, 0, {}
ring.older, ring.newer = ring, ring

local function unlink(entry) entry.older.newer, entry.newer.older = entry.newer, entry.older end

local function fetch(key)
  local entry = entries[key]
  if entry then
    unlink(entry)
  elseif size < 1000 then
    entry, size = { key = key, hits = 0 }, size + 1
  else
    entry = ring.newer
    unlink(entry)
    entries[entry.key], entry.key, entry.hits = nil, key, 0
  end
  entries[key], entry.hits = entry, entry.hits + 1
  entry.older, entry.newer = ring.older, ring
  ring.older.newer, ring.older = entry, entry
  return entry
end

local around = { -4097, -4096, -4095, -1, 1, 4095, 4096, 4097 }
local function generation(alive)
  local neighbours, born, count = {}, {}, 0
  for cell in pairs(alive) do
    for i = 1, 8 do
      local near = cell + around[i]
      neighbours[near] = (neighbours[near] or 0) + 1
    end
  end
  for cell, n in pairs(neighbours) do
    if n == 3 or n == 2 and alive[cell] then born[cell], count = true, count + 1 end
  end
  return born, count
end

local keys, sum = {}, 0
for i = 1, 4000 do keys[i] = "/item/" .. i end
for _ = 1, math.ceil(80 * scale) do
  local seen, board, count = {}, {}, 0
  for _ = 1, 4000 do
    local entry = fetch(keys[random(random(#keys))])
    if not seen[entry] then seen[entry], sum = true, sum + entry.hits end
  end
  for _ = 1, 400 do board[(2000 + random(30)) * 4096 + 2000 + random(30)] = true end
  for _ = 1, 15 do board, count = generation(board) end
  sum = sum + count
end
print(sum)
