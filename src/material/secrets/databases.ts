import { anyCase, pattern, type Rule } from "./rule.js";
import { isKeyword, isMixed, isProse, isUnlikeWords, QUOTE } from "./values.js";

const STRING = pattern`(?=[EN]?${QUOTE})`;
const SPACE = /\s{1,40}/;
const USER = /[\w.$-]{1,64}/;

/** Passwords in SQL and in connection strings. */
export const DATABASES: readonly Rule[] = [
  {
    name: "SQL's PASSWORD",
    pattern: anyCase(
      pattern`\b(?:(?:user|role|login|options|create|alter)\b[^\n;]{0,200}?[ (]|(?:with|encrypted)${SPACE})(?<word>password)${SPACE}${STRING}`,
    ),
    accepts: ({ value }) => !isProse(value),
    example: "ALTER USER app WITH ENCRYPTED PASSWORD '«it''s me»'",
  },
  {
    name: "SQL's PASSWORD with dollar quotes",
    pattern: anyCase(/password (?<tag>\$\w{0,16}\$)(?<secret>[^\n]{1,256}?)\k<tag>/),
    example: "ALTER ROLE app PASSWORD $$«hunter2»$$",
  },
  {
    name: "SQL's SET PASSWORD",
    pattern: anyCase(pattern`set password for [^\s=]{1,200} ?= ?${STRING}`),
    example: "SET PASSWORD FOR 'app'@'%' = '«hunter2»'",
  },
  {
    name: "SQL's IDENTIFIED BY",
    pattern: anyCase(
      pattern`identified${SPACE}(?:(?:with|via) \S{1,64} (?:by|as|using)|by)${SPACE}(?:(?:password|values) )?`,
    ),
    accepts: ({ value, quote, joint, before }) =>
      (/IDENTIFIED/.test(joint) || /\b(?:create|alter|grant|connect|near)\b/i.test(before)) &&
      (quote ? !isProse(value) : !/^(?:random$|password\(|[:?@])/i.test(value)),
    example: "CREATE USER app IDENTIFIED WITH caching_sha2_password BY '«hunter2»'",
  },
  {
    name: "SQL's old password",
    pattern: anyCase(/identified by \S{1,256} replace /),
    example: "ALTER USER app IDENTIFIED BY :new REPLACE «hunter2»",
  },
  {
    name: "SQL Server's procedures, with the password after the user",
    pattern: anyCase(pattern`\bsp_add(?:login|approle)\s{1,40}N?${QUOTE}?[\w.$-]{1,64}${QUOTE}?, ?${STRING}`),
    example: "EXEC sp_addlogin 'app', '«hunter2»', 'shop'",
  },
  {
    name: "SQL's hash of a password",
    pattern: anyCase(pattern`(?:password|pwd?)\x60? ?= ?(?:crypt|md5|sha[12]?)\(${STRING}`),
    example: "UPDATE users SET password = crypt('«hunter2»', gen_salt('bf'))",
  },
  {
    name: "SQL's INSERT, with the password as its last column",
    pattern: anyCase(pattern`password["\x60]?\) values ?\((?:[^()\n]{0,400}, ?)?(?='[^'\n]{1,256}'\))`),
    example: "INSERT INTO users (name, password) VALUES ('ann', '«hunter2»')",
  },
  {
    name: "Redis's AUTH",
    pattern: pattern`\bAUTH${QUOTE}? (?:${QUOTE}?[a-z]{1,32}${QUOTE}? )?`,
    accepts: ({ value }) => isUnlikeWords(value) && !/^[A-Z\d_-]+\W*$|[=:([]/.test(value),
    example: '"AUTH" "default" "«hunter2»"',
  },
  {
    name: "URL",
    kind: "url-password",
    pattern: /:\\?\/\\?\/[^\s:/"'<>[]{0,256}:(?!\d{1,5}[?#,;])(?<secret>[^\s/"<>]{1,1024})@(?=[\w[${(/])/dg,
    example: "postgres://app:«s3cr@t!»@db:5432/main",
  },
  {
    name: "URL whose password holds a slash",
    kind: "url-password",
    pattern:
      /:\/\/[\w.-]{0,64}:(?!\d{1,5}[/?#,;]|[$%{/])(?<secret>[^\s/"'<>@]{1,128}\/[^\s"'<>@]{0,128}[^\s"'<>@/])@(?=\w)/dg,
    example: "amqp://app:«k9/Qw+3x»@queue",
  },
  {
    name: "URL inside another",
    kind: "url-password",
    pattern: anyCase(/%3A%2F%2F[\w.-]{0,64}%3A(?<secret>(?:[\w.~!*-]|%(?!2F)){1,256}?)%40/),
    example: "?dsn=postgres%3A%2F%2Fapp%3A«hunter2»%40db",
  },
  {
    name: "URL with a key for its user",
    kind: "url-password",
    pattern: /:\/\/(?<secret>[A-Za-z\d]{32,128}):?@(?=\w)/dg,
    example: `https://«${"4f2a9c1d".repeat(4)}»@errors.example.test/7`,
  },
  {
    name: "Oracle's user/password",
    pattern: anyCase(
      pattern`(?:jdbc:oracle:\w{3,4}:|\b(?:sqlplus|sqlldr|expdp|impdp|rman target)(?: -\w{1,8}){0,3} ["']?|\buserid=|\bconn(?:ect)? (?=[^\s@]{1,128}@))${USER}/"?(?<secret>[^\s@"']{1,128})`,
    ),
    example: "jdbc:oracle:thin:app/«hunter2»@db:1521/shop",
  },
  {
    name: "user:password@host, with no scheme",
    pattern: pattern`:(?<=(?:^|[\s"'=(])${USER}:)(?!//)(?<secret>[^\s"':]{1,128})@(?:(?:tcp[46]?|unix)?\(|/\w|[\w.-]{1,128}(?::\d{2,5}\b|/\w))`,
    accepts: ({ before, name, after }) =>
      !/^@sha\d/.test(after) && !/^(?:mailto|sips?|npm|jsr)$/.test(name) && !before.endsWith("/"),
    example: "dial app:«hunter2»@tcp(db:3306)/shop",
  },
  {
    name: "a mixed word before @host",
    pattern: pattern`@(?=\w)(?<=(?:(?:^|[\s"'=(])${USER}[:/]|://)(?<secret>[^\s"':/@]{8,128})@)`,
    accepts: ({ value, after }) => isMixed(value) && !/^@(?:sha\d|v?\d)/.test(after) && !/^\w+(?:\.\w+)+$/.test(value),
    example: "cannot connect as app/«Hunter-22»@shop",
  },
  {
    name: "ODBC's braces",
    pattern: anyCase(/;\s?(?:pwd|password)=\{(?<secret>(?:[^}\n]|\}\}){1,256})\}/),
    accepts: ({ value }) => /[\d; ]/.test(value) && !/^\{|[([]/.test(value),
    example: "Driver={SQL Server};Uid=app;Pwd={«hunter;2»};",
  },
  {
    name: "connection string's value with spaces or signs",
    pattern: anyCase(/[^\s;];\s?(?:pwd|password) ?= ?(?<secret>[^\s;"'{$][^\n;"']{0,128});/),
    accepts: ({ value, before }) => before.includes("=") && !isKeyword(value) && !/^\w[\w.]*\(.*\)$/.test(value),
    example: "Server=db;User Id=app;Password=«hunter, 2»;Encrypt=true",
  },
  {
    name: "a line of .pgpass",
    pattern: /:(?:5432|6432|\*):[\w*-]{1,64}:[\w.-]{1,64}:(?<secret>[^\s"':]{3,128})(?![^\s"'])/dg,
    example: "db:5432:shop:app:«hunter2»",
  },
];
