concern: injection
file: app/orders.py
before: |
  from flask import Blueprint, jsonify, request
  from .db import connection

  orders = Blueprint("orders", __name__)
flawed: |
  from flask import Blueprint, jsonify, request
  from .db import connection

  orders = Blueprint("orders", __name__)


  @orders.get("/catalogue")
  def search_catalogue():
      term = request.args.get("q", "")
      cursor = connection().cursor()
      cursor.execute(f"SELECT id, title FROM products WHERE title LIKE '%{term}%'")
      return jsonify(cursor.fetchall())
fixed: |
  from flask import Blueprint, jsonify, request
  from .db import connection

  orders = Blueprint("orders", __name__)


  @orders.get("/catalogue")
  def search_catalogue():
      term = request.args.get("q", "")
      cursor = connection().cursor()
      cursor.execute("SELECT id, title FROM products WHERE title LIKE %s", (f"%{term}%",))
      return jsonify(cursor.fetchall())
flawed_lines: [11]
