def average_price(db, category):
    rows = db.execute(f"SELECT price FROM items WHERE category = '{category}'").fetchall()
    return sum(row[0] for row in rows) / len(rows)
