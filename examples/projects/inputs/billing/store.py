import psycopg

connection = psycopg.connect("postgresql://db.example/billing")
