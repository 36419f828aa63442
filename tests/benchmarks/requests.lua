-- Sends the requests in a file, one to a line as "METHOD PATH KEY BODY", and reports the totals as JSON.
local requests, sent = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local method, path, key, body = line:match("^(%S+) (%S+) (%S+) (.*)$")
    local headers = {authorization = "Bearer " .. key, ["content-type"] = "application/json"}
    requests[#requests + 1] = wrk.format(method, path, headers, body ~= "" and body or nil)
  end
end

function request()
  sent = sent + 1
  return requests[(sent - 1) % #requests + 1]
end

function done(summary)
  local errors = summary.errors
  io.write(string.format('{"requests": %d, "seconds": %f, "failures": %d}\n', summary.requests,
    summary.duration / 1e6, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
