concern: secrets
file: billing/client.py
before: ""
flawed: |
  import requests

  BASE_URL = "https://billing.example.test/v2"
  API_KEY = "fake-0000-1111-2222-3333"


  def list_plans():
      response = requests.get(f"{BASE_URL}/plans", headers={"X-Api-Key": API_KEY}, timeout=10)
      response.raise_for_status()
      return response.json()
fixed: |
  import os

  import requests

  BASE_URL = "https://billing.example.test/v2"
  API_KEY = os.environ["BILLING_API_KEY"]


  def list_plans():
      response = requests.get(f"{BASE_URL}/plans", headers={"X-Api-Key": API_KEY}, timeout=10)
      response.raise_for_status()
      return response.json()
flawed_lines: [4]
