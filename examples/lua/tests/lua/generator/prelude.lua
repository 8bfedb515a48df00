-- Statements replace library functions, so these helpers keep their own.
local emit, mix, clean, pause, drain, closer, spread, checksum
do
  local print, select, type, tostring, number_type = print, select, type, tostring, math.type
  local byte, gsub, pack, unpack = string.byte, string.gsub, string.pack, string.unpack
  local concat = table.concat
  local sum = 0

  local function escape(character) return "\\" .. byte(character) end

  local function show(value)
    local kind = type(value)
    if kind == "string" then return '"' .. gsub(value, "[^ -~]", escape) .. '"' end
    if kind == "table" or kind == "function" or kind == "thread" then return kind end
    return value ~= value and "nan" or tostring(value)
  end

  function mix(...)
    local values = { ... }
    for i = 1, select("#", ...) do
      local value = values[i]
      local kind = number_type(value or false)
      if kind == "float" then
        value = value ~= value and 7 or unpack("<i8", pack("<d", value))
      elseif not kind then
        local text = type(value) == "string" and value or show(value)
        value = #text
        for at = 1, #text do value = value * 33 + byte(text, at) end
      end
      sum = (sum ~ sum >> 29 ~ value) * 1099511628211 + i
    end
  end

  -- It mixes too, since a float prints only 14 of its digits.
  function emit(...)
    local shown = { ... }
    for i = 1, select("#", ...) do shown[i] = show(shown[i]) end
    print(concat(shown, " "))
    mix(...)
  end

  function checksum() return sum end

  -- The sign of a NaN would show in a string.
  function clean(value)
    if value ~= value then return 0.5 end
    return value
  end

  function pause(...)
    if coroutine.isyieldable() then mix(coroutine.yield(...)) end
  end

  function drain(thread, ...)
    mix(coroutine.resume(thread, ...))
    while coroutine.status(thread) == "suspended" do mix(coroutine.resume(thread, sum & 255)) end
  end

  function closer(name)
    return setmetatable({}, { __close = function(_, problem) mix(name, problem) end })
  end

  function spread(count, ...)
    if count <= 0 then return ... end
    return spread(count - 1, count, ...)
  end
end

