-- pcall and error: nested transactions that roll back, with errors raised several calls down.
local scale = tonumber(arg and arg[1]) or 1

local seed = 9135
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local balances, journal = {}, {}
for account = 1, 50 do balances[account] = 1000 end

local function adjust(account, amount)
  local balance = assert(balances[account], "no such account")
  if balance + amount < 0 then error("account " .. account .. " is overdrawn", 0) end
  journal[#journal + 1] = account
  journal[#journal + 1] = balance
  balances[account] = balance + amount
end

local function transfer(from, to, amount)
  adjust(to, amount)
  adjust(from, -amount)
  return amount
end

local rollbacks = 0
local function atomically(action, ...)
  local mark = #journal
  local ok, result = pcall(action, ...)
  if not ok then
    rollbacks = rollbacks + 1
    while #journal > mark do
      local balance = table.remove(journal)
      balances[table.remove(journal)] = balance
    end
  end
  return ok, result
end

local function batch(size)
  local moved = 0
  for _ = 1, size do
    local ok, result = atomically(transfer, random(51), random(50), random(300))
    if ok then
      moved = moved + result
    elseif result:find("overdrawn", 1, true) and random(3) == 1 then
      error({ moved = moved })
    end
  end
  return moved
end

local sum = 0
for _ = 1, math.ceil(210000 * scale) do
  local ok, result = atomically(batch, 5)
  sum = sum + (ok and result or -result.moved)
  journal = {}
end
print(sum, rollbacks, balances[1])
