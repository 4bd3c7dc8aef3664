import { couldBeSecret, SECRET_NAME } from "./names.js";
import { anyCase, type Candidate, pattern, type Rule } from "./rule.js";
import { isExpression, isKeyword, isMixed, isProse, isUnlikeWords, QUOTE } from "./values.js";

/** Between two arguments: in a shell, in a list as a program prints one, in an audit record or in a YAML list. */
const GAP = pattern`${QUOTE}?(?:,?[ \t]{1,8}(?:a\d{1,3}=)?(?:\\\r?\n[ \t]{0,40})?|,(?:\r?\n[ \t]{0,40})?|\r?\n[ \t]{0,40}- )`;
/** The arguments before the one that matters. They end where the next command starts. */
const ARGUMENTS = /(?:\.exe)?(?=[ "'\\])(?:[^\n|;&]|[;&](?![ &])|(?<=\\)\n){0,300}?/;
const FLAG_START = /(?<=[ "'])/;
const WORD = /[^\s"',\\-][^\s"',\\]{0,127}/;
const LOGIN = /(?:docker|podman|buildah|skopeo|nerdctl|oras|crane|registry|oc|az|cf|argocd|fly)["', \\]{1,20}login/;
/** What follows a flag in a message about that flag. */
const REMARK =
  /^(?:is|are|was|and|or|not|to|for|if|in|on|as|with|without|when|must|can|cannot|may|should|will|the|instead|requires?|needs|expects|given|provided|specified|via|flags?|options?|arguments?|parameters?|value|text|switch|failed)\W*$/i;

/** A short flag means a password only to some programs. */
function flagOf(programs: RegExp, flag: RegExp): RegExp {
  return pattern`\b${programs}${ARGUMENTS}${FLAG_START}${flag}`;
}

/** Passwords on a command line. */
export const COMMANDS: readonly Rule[] = [
  {
    name: "long flag",
    pattern: anyCase(pattern`-(?<![\w-]-)-?(?!-|no-|ask-|prompt-)[\w.-]{0,32}?${SECRET_NAME}${GAP}`),
    accepts: (found) => isArgument(found) && couldBeSecret(found) && !/^(?:id|name|src)=/.test(found.value),
    example: "Command '['psql', '--password', '«hunter2»']' failed",
  },
  {
    name: "-p joined to the password",
    pattern: flagOf(
      /mysql[a-z_]{0,10}|mariadb(?:-[a-z]{1,8})?|7z[ar]?|(?:un)?rar/,
      /-p(?![ ,]|["'][,\]]|assword|ort\b)/,
    ),
    accepts: isArgument,
    example: "mysqldump -u app -p«hunter2» shop",
  },
  {
    name: "sshpass",
    pattern: pattern`\bsshpass(?:${GAP}${QUOTE}?-v)?${GAP}${QUOTE}?-p${GAP}?`,
    accepts: isArgument,
    example: "sshpass -p «hunter2» ssh -p 2222 host",
  },
  {
    name: "-p",
    pattern: flagOf(
      pattern`${LOGIN}|mongo(?:sh|dump|restore|export|import|stat)?|cqlsh|cypher-shell|rabbitmqadmin|twine|beeline|x?freerdp`,
      pattern`-p(?:=|${GAP})`,
    ),
    accepts: isArgument,
    example: "docker login -u ann -p «hunter2» registry.example.test",
  },
  {
    name: "-p after a user, for any program",
    pattern: flagOf(/(?<=[ "']-{1,2})(?:[uU]|user(?:name)?)/, pattern`-[pPwW]${GAP}?`),
    accepts: (found) => isArgument(found) && isMixed(found.value) && !/\.\w{1,4}$/.test(found.value),
    example: "backup -u ann -p «Hunter-22»",
  },
  {
    name: "-P",
    pattern: flagOf(/sqlcmd|[iot]sql|bcp|ipmitool|mosquitto_[ps]ub|(?:un)?zip/, pattern`-P${GAP}?`),
    accepts: isArgument,
    example: "sqlcmd -S db -U sa -P '«hunter 2»'",
  },
  {
    name: "Redis's -a",
    pattern: flagOf(/(?:redis|valkey|keydb)-(?:cli|benchmark)/, pattern`(?:-a|AUTH|auth)${GAP}`),
    accepts: isArgument,
    example: "redis-cli -h cache -a «hunter2» ping",
  },
  {
    name: "LDAP's -w",
    pattern: flagOf(/ldap(?:search|add|modify|delete|passwd|whoami)/, pattern`-w${GAP}?`),
    accepts: isArgument,
    example: "ldapsearch -D cn=admin -w «hunter2» uid=ann",
  },
  {
    name: "OpenSSL's pass: and -k",
    pattern: pattern`-pass(?:in|out|word)?${GAP}${QUOTE}?pass:|${flagOf(/openssl/, pattern`-k${GAP}`)}`,
    accepts: ({ value }) => !isKeyword(value),
    example: "openssl pkcs12 -in a.p12 -passin pass:«hunter2»",
  },
  {
    name: "ssh-keygen's passphrase",
    pattern: flagOf(/ssh-keygen/, pattern`-[NP]${GAP}`),
    accepts: isArgument,
    example: "ssh-keygen -t ed25519 -N «hunter2» -f id",
  },
  {
    name: "user and password in one argument",
    pattern: pattern`(?:${flagOf(/curl|lftp|smbclient|rpcclient|https?|etcdctl/, /-[a-zA-Z]{0,4}[uU]|-a/)}|--(?:(?:proxy-)?user|auth))(?:=|${GAP})?${QUOTE}?[\w.@\\/-]{1,64}[:%,](?<secret>[^\s"'\\]+)`,
    accepts: ({ value, joint }) => !/^(?:\d{1,5}\W*$|\/\/)/.test(value) && !/[= ](\w+):$/.exec(joint)?.includes(value),
    example: "curl -su ann:«hunter2» example.test",
  },
  {
    name: "last argument, after the user",
    pattern: pattern`\b(?:rabbitmqctl (?:add_user|change_password|authenticate_user)|htpasswd -(?=[a-zA-Z]{0,4}b)(?:[a-zA-Z]{0,4}n[a-zA-Z]{0,4}|[a-zA-Z]{1,5} ${WORD})|net user|mc alias set ${WORD} ${WORD}) ${WORD} `,
    accepts: isArgument,
    example: "rabbitmqctl add_user app «hunter2»",
  },
  {
    name: "net use and vault login",
    pattern: /\/user:\S{1,128} |\bvault login /dg,
    accepts: (found) => isArgument(found) && isUnlikeWords(found.value),
    example: "net use Z: /user:ann «hunter2»",
  },
  {
    name: "PowerShell's secure string",
    pattern: anyCase(/ConvertTo-SecureString (?:-(?:String|AsPlainText|Force) ){0,3}/),
    accepts: isArgument,
    example: 'ConvertTo-SecureString "«hunter2»" -AsPlainText -Force',
  },
  {
    name: "piped to a program that asks for a password",
    pattern: pattern`\b(?:echo(?: -n)?|printf) (?:${QUOTE}?[\w.-]{1,32}:(?=[^\n|]{1,200}\| ?(?:sudo )?chpasswd)|(?=[^\n|]{1,200}\| ?(?:sudo -S|kinit|[^\n|]{0,200}(?:--password-stdin|passwd --stdin|--with-token))))`,
    accepts: ({ value }) => !value.startsWith("-"),
    example: "echo «hunter2» | docker login -u ann --password-stdin",
  },
];

function isArgument({ value, quote, joint, after }: Candidate): boolean {
  if (isKeyword(value) || /^(?:-|[\d.:]+:\d+$|\/[a-z])/.test(value)) return false;
  if (quote) return !isProse(value);
  // In a list of strings, what has no quotes is a variable.
  if (/["'],\s*$/.test(joint) || REMARK.test(value) || /^[A-Z_]+\W*$|^[$[(|>]/.test(value)) return false;
  const mayBeProse = joint.includes(",") || /^ [a-z]+ [a-z]+ [a-z]/.test(after) || isExpression(value);
  return isUnlikeWords(value) || (!mayBeProse && /^[\p{L}\d]/u.test(value));
}
