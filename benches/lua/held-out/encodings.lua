-- String building: Base64, a hex dump, run lengths and CSV, a few characters at a time.
local scale = tonumber(arg and arg[1]) or 1

local seed = 6678
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
local function digit(n)
  local at = math.floor(n) % 64 + 1
  return alphabet:sub(at, at)
end

local function base64(text)
  local out = {}
  for i = 1, #text, 3 do
    local a, b, c = text:byte(i, i + 2)
    local n = a * 65536 + b * 256 + c
    out[#out + 1] = digit(n / 262144) .. digit(n / 4096) .. digit(n / 64) .. digit(n)
  end
  return table.concat(out)
end

local function dump(text)
  local result = ""
  for at = 1, #text, 16 do
    local line = string.format("%06X ", at - 1)
    for i = at, at + 15 do line = line .. string.format(" %02x", string.byte(text, i)) end
    result = result .. line .. "  " .. text:sub(at, at + 15):reverse() .. "\n"
  end
  return result
end

local function runs(text)
  local out, start = {}, 1
  for i = 2, #text + 1 do
    if text:sub(i, i) ~= text:sub(start, start) then
      table.insert(out, (i - start) .. text:sub(start, start))
      start = i
    end
  end
  return table.concat(out)
end

local sum = 0
for round = 1, math.ceil(1000 * scale) do
  local pieces, rows = {}, {}
  for i = 1, 384 do pieces[i] = string.char(64 + random(26)):rep(random(3)) end
  local text = table.concat(pieces):sub(1, 384)
  for i = 1, 20 do rows[i] = table.concat({ round, i, ("%q,%-6s,%.3f"):format(pieces[i], "id", i / 7) }, ",") end
  local all = base64(text) .. dump(text) .. runs(text) .. table.concat(rows, "\r\n")
  for i = 1, #all, 41 do sum = (sum * 31 + all:byte(i)) % 1000000007 end
end
print(sum)
