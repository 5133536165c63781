local qv = require("quiver")
qv.serve { port = 0, heartbeat = 0.1 }
