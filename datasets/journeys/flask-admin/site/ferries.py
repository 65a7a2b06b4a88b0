"""An invented ferry company's harbours and vessels, in Flask-Admin's stock model views."""

import os
import secrets
from datetime import date

from flask import Flask, flash, redirect, request, url_for
from flask_admin import Admin, AdminIndexView, expose
from flask_admin.contrib.sqla import ModelView
from flask_admin.form import SecureForm
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_sqlalchemy import SQLAlchemy
from werkzeug.security import check_password_hash, generate_password_hash
from wtforms import PasswordField, StringField

app = Flask(__name__)
app.config.update(
    SECRET_KEY=secrets.token_hex(), SQLALCHEMY_DATABASE_URI=f"sqlite:///{os.environ['APP_HOME']}/ferries.db"
)
db = SQLAlchemy(app)


class Clerk(UserMixin, db.Model):
    id = db.Column(db.Integer, primary_key=True)
    login = db.Column(db.String(40), nullable=False, unique=True)
    password_hash = db.Column(db.String(200), nullable=False)


class Harbour(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(80), nullable=False, unique=True)
    island = db.Column(db.String(80))
    berths = db.Column(db.Integer, nullable=False)

    def __str__(self):
        return self.name


class Vessel(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(80), nullable=False)
    pennant = db.Column(db.String(12), nullable=False, unique=True)
    kind = db.Column(db.Enum("Catamaran", "Launch", "Steamer"), nullable=False)
    seats = db.Column(db.Integer, nullable=False)
    launched = db.Column(db.Date)
    sailing = db.Column(db.Boolean, default=True)
    remarks = db.Column(db.Text)
    harbour_id = db.Column(db.ForeignKey(Harbour.id), nullable=False)
    harbour = db.relationship(Harbour)


LoginManager(app).user_loader(lambda number: db.session.get(Clerk, int(number)))


class LoginForm(SecureForm):
    login = StringField()
    password = PasswordField()


class Home(AdminIndexView):
    @expose("/")
    def index(self):
        return self.render("home.html") if current_user.is_authenticated else redirect(url_for(".login"))

    @expose("/login/", methods=("GET", "POST"))
    def login(self):
        form = LoginForm(request.form)
        if request.method == "POST" and form.validate():
            clerk = Clerk.query.filter_by(login=form.login.data).first()
            if clerk and check_password_hash(clerk.password_hash, form.password.data):
                login_user(clerk)
                return redirect(url_for(".index"))
            flash("Unknown login or password.", "error")
        return self.render("login.html", form=form)


class Records(ModelView):
    form_base_class = SecureForm
    can_view_details = True

    def is_accessible(self):
        return current_user.is_authenticated

    def inaccessible_callback(self, name, **kwargs):
        return redirect(url_for("admin.login"))


class Harbours(Records):
    column_default_sort = "name"
    column_searchable_list = ("name", "island")


class Vessels(Records):
    column_list = ("name", "pennant", "harbour", "kind", "seats", "launched", "sailing")
    column_details_list = form_columns = (*column_list, "remarks")
    column_default_sort = "id"
    column_searchable_list = ("name", "pennant")
    column_filters = ("kind", "sailing")


admin = Admin(app, name="Ferry office", index_view=Home())
admin.add_views(Vessels(Vessel, db, name="Vessels"), Harbours(Harbour, db, name="Harbours"))


@app.cli.command()
def seed():
    """Replace everything with the starting records."""
    db.drop_all()
    db.create_all()
    db.session.add(
        Clerk(login="tamsin", password_hash=generate_password_hash("Rk7-bladderwrack-Skiff29"))
    )  # a throwaway
    harbours = [
        Harbour(name=name, island=island, berths=berths)
        for name, island, berths in [
            ("Pellow Quay", "Great Ormsay", 6),
            ("Cockle Stairs", "Little Ormsay", 2),
            ("Windle Haven", "Tarnholm", 9),
            ("Gannet Slip", None, 1),
        ]
    ]
    db.session.add_all(harbours)
    for name, pennant, harbour, kind, seats, launched, sailing, remarks in [
        ("Morning Puffin", "OR-114", 0, "Catamaran", 180, date(2014, 5, 9), True, "Takes the school run."),
        ("Duchess of Tarnholm", "TH-021", 2, "Steamer", 320, date(1961, 8, 30), False, "Boiler under repair."),
        ("Limpet", "OR-207", 1, "Launch", 12, date(2003, 3, 17), True, None),
        ("Evening Star", "TH-340", 2, "Catamaran", 210, date(2019, 11, 2), True, None),
        ("Old Mackerel", "OR-009", 3, "Launch", 24, date(1988, 6, 21), False, "Laid up each winter."),
        ("Silver Eel", "OR-156", 0, "Steamer", 140, date(1974, 2, 13), True, None),
    ]:
        db.session.add(
            Vessel(
                name=name,
                pennant=pennant,
                harbour=harbours[harbour],
                kind=kind,
                seats=seats,
                launched=launched,
                sailing=sailing,
                remarks=remarks,
            )
        )
    db.session.commit()
