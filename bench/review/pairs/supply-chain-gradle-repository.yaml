concern: supply-chain
file: build.gradle
before: |
  plugins {
      id 'java'
  }

  repositories {
      mavenCentral()
  }

  dependencies {
  }
flawed: |
  plugins {
      id 'java'
  }

  repositories {
      mavenCentral()
      maven {
          url 'http://maven.example.test/releases'
          allowInsecureProtocol = true
      }
  }

  dependencies {
      implementation 'test.example:ledger:+'
  }
fixed: |
  plugins {
      id 'java'
  }

  repositories {
      mavenCentral()
      maven {
          url 'https://maven.example.test/releases'
          content { includeGroup 'test.example' }
      }
  }

  dependencies {
      implementation 'test.example:ledger:3.2.1'
  }
flawed_lines: [8, 9, 14]
