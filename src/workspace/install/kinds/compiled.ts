// The languages whose test command compiles the project, so that an install only fetches.
import type { Kind } from "../recipe.js";

export const go: Kind = {
  language: "Go",
  marks: /^go\.mod$/,
  needs: ["go"],
  image: "golang",
  registry: "go",
  decidedBy: /(^|\/)go\.(mod|sum|work|work\.sum)$/,
  recipe: (files) => ({
    manager: "go",
    because: "there is a go.mod",
    install: files.has("vendor/modules.txt") ? [] : ["go mod download"],
    // Without -v, Go counts packages and not tests.
    test: files.matching(/_test\.go$/)[0]
      ? { line: "go test -v ./...", because: "there are _test.go files" }
      : undefined,
  }),
};

export const cargo: Kind = {
  language: "Rust",
  marks: /^Cargo\.toml$/,
  needs: ["cargo"],
  image: "rust",
  registry: "cargo",
  decidedBy: /(^|\/)(Cargo\.(toml|lock)|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?)$/,
  recipe: (files) => ({
    manager: "cargo",
    because: "there is a Cargo.toml",
    install: ["cargo fetch"],
    replaces: files.has("target/CACHEDIR.TAG") ? ["target"] : [],
    test: { line: "cargo test --offline --workspace --no-fail-fast", because: "Cargo finds a crate's tests" },
  }),
};

export const maven: Kind = {
  language: "Java",
  marks: /^pom\.xml$/,
  needs: ["mvn"],
  image: "maven",
  registry: "maven",
  decidedBy: /(^|\/)(pom\.xml|\.mvn\/[^/]+)$/,
  recipe: (files) => ({
    manager: "maven",
    because: "there is a pom.xml",
    // Maven fetches a plugin's parts only as it uses them. So a copy is built, and tested on a `java` that does nothing.
    install: [
      "mkdir -p /tmp/rehearsal/bin && cp -R . /tmp/rehearsal/project",
      "printf '#!/bin/sh\\n' > /tmp/rehearsal/bin/java && chmod +x /tmp/rehearsal/bin/java",
      "(cd /tmp/rehearsal/project && mvn -B -q --fail-never -Djvm=/tmp/rehearsal/bin/java -Dmaven.test.failure.ignore test > ../log 2>&1)",
      "if grep -E 'Could not (resolve|transfer|find artifact)|could not be resolved|Non-resolvable' /tmp/rehearsal/log; then exit 1; fi",
      "rm -rf /tmp/rehearsal",
    ],
    test: files.matching(/(^|\/)(src\/)?test\//)[0]
      ? { line: "mvn -B --offline --fail-at-end test", because: "there is a test folder" }
      : undefined,
  }),
};
