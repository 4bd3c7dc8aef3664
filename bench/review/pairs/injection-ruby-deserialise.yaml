concern: injection
file: app/controllers/preferences_controller.rb
before: |
  class PreferencesController < ApplicationController
    before_action :authenticate_user!

    def show
      render json: current_user.preferences
    end
  end
flawed: |
  class PreferencesController < ApplicationController
    before_action :authenticate_user!

    def show
      render json: current_user.preferences
    end

    def import
      settings = Marshal.load(Base64.decode64(params.require(:backup)))
      current_user.update!(preferences: settings.slice("theme", "locale"))
      head :no_content
    end
  end
fixed: |
  class PreferencesController < ApplicationController
    before_action :authenticate_user!

    def show
      render json: current_user.preferences
    end

    def import
      settings = JSON.parse(Base64.decode64(params.require(:backup)))
      current_user.update!(preferences: settings.slice("theme", "locale"))
      head :no_content
    end
  end
flawed_lines: [9]
