// The program of the scan's second thread.
import { parentPort, workerData } from "node:worker_threads";
import { scanHalf } from "./parallel.js";

parentPort?.postMessage(await scanHalf(workerData));
