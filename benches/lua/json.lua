-- A JSON codec: encodes a document and decodes it again.
local scale = tonumber(arg and arg[1]) or 1

local seed = 3094
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }
local unescapes = { ['"'] = '"', ["\\"] = "\\", n = "\n", t = "\t" }

local function encode(value, out)
  local kind = type(value)
  if kind == "string" then
    out[#out + 1] = '"' .. value:gsub('[%c"\\]', escapes) .. '"'
  elseif kind ~= "table" then
    out[#out + 1] = kind == "number" and ("%.14g"):format(value) or tostring(value)
  elseif value[1] ~= nil then
    for i, item in ipairs(value) do
      out[#out + 1] = i == 1 and "[" or ", "
      encode(item, out)
    end
    out[#out + 1] = "]"
  else
    local keys = {}
    for key in pairs(value) do keys[#keys + 1] = key end
    table.sort(keys)
    out[#out + 1] = "{"
    for i, key in ipairs(keys) do
      if i > 1 then out[#out + 1] = ",\n  " end
      encode(key, out)
      out[#out + 1] = ": "
      encode(value[key], out)
    end
    out[#out + 1] = "}"
  end
  return out
end

local function skip(text, at)
  at = text:find("%S", at)
  return at, text:sub(at, at)
end

local function decode_string(text, at)
  local result = ""
  while true do
    local stop = text:find('["\\]', at)
    result = result .. text:sub(at, stop - 1)
    if text:byte(stop) == 34 then return result, stop + 1 end
    result, at = result .. unescapes[text:sub(stop + 1, stop + 1)], stop + 2
  end
end

local function decode(text, start)
  local at, c = skip(text, start)
  if c == '"' then return decode_string(text, at + 1) end
  if c == "t" then return true, at + 4 end
  if c == "f" then return false, at + 5 end
  if c ~= "[" and c ~= "{" then
    local digits = assert(text:match("^-?[%d.]+", at), "value expected")
    return tonumber(digits), at + #digits
  end
  local result, is_object = {}, c == "{"
  repeat
    local key = #result + 1
    if is_object then
      key, at = decode(text, at + 1)
      at, c = skip(text, at)
      assert(c == ":", "colon expected")
    end
    result[key], at = decode(text, at + 1)
    at, c = skip(text, at)
  until c ~= ","
  return result, at + 1
end

local document = {}
for i = 1, 50 do
  document[i] = {
    id = i, name = "user " .. random(9999), active = i % 3 == 0, note = 'said "hello"\n\tand left',
    position = { latitude = random(9000) / 100, longitude = -random(18000) / 100 },
    scores = { random(100), random(100), random(100), random(100) },
  }
end

local sum = 0
for round = 1, math.ceil(400 * scale) do
  local text = table.concat(encode(document, {}))
  document = decode(text, 1)
  local user = document[round % 50 + 1]
  user.id = user.id + round
  sum = (sum * 31 + #text + user.scores[2]) % 1000000007
end
print(sum)
