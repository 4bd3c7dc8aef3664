exports.red = (text) => `\x1b[31m${text}\x1b[0m`;
