-- No LuaJIT figure: bit operators and 64-bit integers. CRC-32, FNV-1a, xorshift and a population count.
local scale = tonumber(arg and arg[1]) or 1

local crc_table = {}
for byte = 0, 255 do
  local c = byte
  for _ = 1, 8 do c = c & 1 == 1 and 0xEDB88320 ~ (c >> 1) or c >> 1 end
  crc_table[byte] = c
end

local state = 0x123456789ABCDEF
local function xorshift()
  state = state ~ (state << 13)
  state = state ~ (state >> 7)
  state = state ~ (state << 17)
  return state
end

local function crc32(text)
  local crc = 0xFFFFFFFF
  for i = 1, #text do crc = crc_table[(crc ~ text:byte(i)) & 255] ~ (crc >> 8) end
  return ~crc & 0xFFFFFFFF
end

local function fnv(bytes)
  local hash = 0xCBF29CE484222325
  for i = 1, #bytes do hash = (hash ~ bytes[i]) * 0x100000001B3 end
  return hash
end

local function ones(x)
  local count = 0
  while x ~= 0 do x, count = x & (x - 1), count + 1 end
  return count
end

local sum = 0
for _ = 1, math.ceil(1400 * scale) do
  local pieces = {}
  for i = 1, 250 do
    local x = xorshift()
    pieces[i] = string.pack("<i8", x)
    sum = sum + ones(x) + x // 1000003
  end
  local text = table.concat(pieces)
  sum = sum ~ crc32(text) ~ fnv({ text:byte(1, -1) })
end
print(("%016x"):format(sum))
