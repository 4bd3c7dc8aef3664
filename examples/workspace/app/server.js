import { readFileSync } from "node:fs";
import { createServer } from "node:http";

createServer((_request, response) => response.end(readFileSync("greeting.txt"))).listen(8080);
