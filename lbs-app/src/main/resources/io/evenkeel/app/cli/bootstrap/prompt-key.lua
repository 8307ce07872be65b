-- Gives an OpenAI-style request a key that all turns of its conversation share, for services with `affinity: prompt`.
--
-- The text after the system prompt is cut into pieces, and each piece's hash covers all that came before it. The key is the hash
-- of the first piece. But an opening that has been seen to go on in many ways, such as a greeting or a template, would put all
-- its conversations on one server. Their key is the piece at which they part. Every Envoy soon sees which openings those are,
-- so none has to tell another. Only hashes are kept, and nothing is logged.

local MAX_BODY = 8 * 1024 * 1024
local MAX_STEPS = 500000 -- quotes, brackets and the bytes between, so that no body holds up its thread for long
local PIECE = 256
local MAX_PIECES = 1024
local NEW_PIECES = 16 -- remembered of each request
local GENERATION = 32768 -- pieces; two generations are remembered

local byte, find, sub = string.byte, string.find, string.sub
local bit = require('bit')
local QUOTE, BACKSLASH, OBJECT, ARRAY = byte('"\\{[', 1, 4)

-- JSON is read in place. A value is the position of its first byte, and whatever is malformed raises an error.

local steps = 0

local function step(count)
  steps = steps + count
  assert(steps <= MAX_STEPS)
end

-- A pattern is matched a byte at a time, where a quote is found almost at once.
local function seek(json, pattern, from)
  local at = assert(find(json, pattern, from))
  step(1 + (at - from) / 8)
  return at
end

local function string_end(json, at)
  while true do
    step(1)
    at = assert(find(json, '"', at + 1, true))
    local before = at - 1
    while byte(json, before) == BACKSLASH do before = before - 1 end
    if (at - before) % 2 == 1 then return at end
  end
end

local function value_end(json, at)
  local first = byte(json, at)
  if first ~= QUOTE and first ~= OBJECT and first ~= ARRAY then return seek(json, '[,%]}%s]', at + 1) - 1 end
  local depth = 0
  while true do
    local mark = byte(json, at)
    if mark == QUOTE then
      at = string_end(json, at)
    else
      depth = depth + ((mark == OBJECT or mark == ARRAY) and 1 or -1)
    end
    if depth == 0 then return at end
    at = seek(json, '[][{}"]', at + 1)
  end
end

-- Iterates over an array's values, or over an object's names and values in turn.
local function items(json, container)
  local last
  return function()
    last = seek(json, '[^%s,:]', (last and value_end(json, last) or container) + 1)
    return not find(json, '^[]}]', last) and last or nil
  end
end

local function members(json, object)
  local found = {}
  if byte(json, object) == OBJECT then
    local next_item = items(json, object)
    for name in next_item do found[sub(json, name + 1, string_end(json, name) - 1)] = assert(next_item()) end
  end
  return found
end

local function is_text(json, at)
  return at ~= nil and byte(json, at) == QUOTE and byte(json, at + 1) ~= QUOTE
end

-- What is not text counts as it was written.
local function span(json, at)
  if is_text(json, at) then return at + 1, string_end(json, at) - 1 end
  return at, value_end(json, at)
end

-- Calls visit(from, to) for each text of a message, until that returns true. A client may send the same content as a string in
-- one turn and as a list of parts in the next.
local function each_text(json, at, visit)
  local fields = members(json, at)
  local content = fields.content or fields.text or at
  if is_text(json, content) then return visit(span(json, content)) end
  if content == at or byte(json, content) ~= ARRAY then return visit(span(json, at)) end
  for part in items(json, content) do
    local text = members(json, part).text
    if visit(span(json, is_text(json, text) and text or part)) then return true end
  end
end

-- Jenkins's one-at-a-time hash.
local function mix(hash, json, from, to)
  for at = from, to do
    hash = bit.tobit(hash + byte(json, at))
    hash = bit.tobit(hash + bit.lshift(hash, 10))
    hash = bit.bxor(hash, bit.rshift(hash, 6))
  end
  return hash
end

-- By a piece's hash, what has followed it: one hash, or a list of the first few. Each of Envoy's threads has its own.

local recent, older, remembered = {}, {}, 0

local function followers(piece)
  local known = recent[piece]
  if known == nil and older[piece] ~= nil then
    known, recent[piece], remembered = older[piece], older[piece], remembered + 1
  end
  return known
end

-- The longer an opening, the more it saves to keep its conversations together.
local function is_common(known, depth)
  return type(known) == 'table' and #known >= math.min(3 + math.floor(depth / 4), 32)
end

-- Notes that one piece followed another, and says whether it parts from a common opening. That holds for the first to follow too,
-- which costs each one move. Threads would otherwise disagree for good on which were first.
local function parts(piece, following, depth)
  local known = followers(piece)
  if known == nil then
    recent[piece], remembered = following, remembered + 1
  elseif type(known) == 'number' then
    if known ~= following then recent[piece] = {known, following} end
  elseif not is_common(known, depth) then
    for _, earlier in ipairs(known) do
      if earlier == following then return false end
    end
    known[#known + 1] = following
  end
  return is_common(known, depth)
end

local function key_of(json)
  steps = 0
  if remembered >= GENERATION then recent, older, remembered = {}, recent, 0 end
  local request = members(json, assert(find(json, '%S')))
  local hash, key, depth, unseen = 0, nil, 0, 0

  local function whole(from, to)
    hash = mix(hash, json, from, to)
  end

  local function in_pieces(from, to)
    for start = from, to, PIECE do
      local following = mix(hash, json, start, math.min(start + PIECE - 1, to))
      if depth > 0 and followers(hash) == nil then unseen = unseen + 1 end
      if depth == 0 or parts(hash, following, depth) then key = following end
      hash, depth = following, depth + 1
      if unseen == NEW_PIECES or depth == MAX_PIECES then return true end
    end
  end

  if is_text(json, request.prompt_cache_key) then
    each_text(json, request.prompt_cache_key, whole)
    return hash
  end
  local system = request.instructions or request.system
  if system then each_text(json, system, whole) end
  local input = assert(request.messages or request.input or request.prompt)
  if input == request.prompt or byte(json, input) ~= ARRAY then
    each_text(json, input, in_pieces)
  else
    for message in items(json, input) do
      local role = depth == 0 and members(json, message).role
      local is_system = role and (find(json, '^"system"', role) or find(json, '^"developer"', role))
      if each_text(json, message, is_system and whole or in_pieces) then break end
    end
  end
  -- A request that is nothing but a common opening is as well off anywhere.
  return not is_common(followers(hash), depth) and key or nil
end

function envoy_on_request(request)
  local headers = request:headers()
  if not headers:get('x-evenkeel-prompt') then return end
  headers:remove('x-evenkeel-prompt')
  -- Envoy refuses a body that outgrows its buffer, so one of unknown length must not be waited for.
  local length = tonumber(headers:get('content-length') or '')
  if headers:get(':method') ~= 'POST' or not length or length == 0 or length > MAX_BODY then return end
  local body = request:body()
  local is_read, key = pcall(key_of, body:getBytes(0, body:length()))
  if is_read and key then
    request:streamInfo():filterState():set('evenkeel.prompt', 'envoy.hashable_string', bit.tohex(key))
  end
end
