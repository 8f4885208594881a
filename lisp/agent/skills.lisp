;;;; Skills, from the agent's side: the file, recovery from the transcript, and Markdown skills.
;;;; The definitions themselves live in the model's image; see tool/keeping.lisp.

(defvar %*skills-text* nil "The skills file as it was last loaded or saved.")
(defvar %*any-skills* nil "Might the model's image hold definitions?")

(defun %skills-path ()
  (%beside %*memory* ".skills.lisp"))

(defun %load-skills ()
  "Load what is new in the skills file. If there never was one, look in the transcript."
  (let ((text (%read-text (%skills-path))) (%*sealed* t))
    (cond (text (unless (equal text %*skills-text*)
                  (%load-definitions text)))
          ((or %*skills-text* (%no-memory-p)))
          (%*messages* (%recover-skills %*messages*))
          ((%file-kind %*memory*) (%recover-from-file)))
    (setq %*skills-text* (or text ""))))

(defun %loading-time ()
  (min 2000 (%milliseconds %*timeout*)))

(defun %load-definitions (text)
  (setq %*any-skills* t)
  (%model "%OPEN-SKILLS" text)
  (let ((name nil) (tries (%size text)))
    (%while (and (> (decf tries) 0)
                 (stringp (setq name (%model "%NEXT-SKILL" "")))
                 (> (%size name) 0))
      (let ((problem (%first-atom (%model-within (%loading-time) "%LOAD-SKILL" ""))))
        (when (> (%size problem) 0)
          (%notice "skipped ~a in ~a: ~a" name (%skills-path) (%one-line problem 200))))))
  (%model "%SETTLE-SKILLS" ""))

(defun %recover-from-file ()
  (let ((problem (%catch '%unhandled (%recover-skills (%list-to-object nil (%recall %*memory*))))))
    (when problem
      (%complain problem))))

(defun %recover-skills (messages)
  (let ((%*messages* messages) (mark (%quotes "'tool_calls'")))
    (dotimes (i (%size messages))
      (let ((text (%message-text i)))
        (when (and (%search mark text 0)
                   (%mentions-any-p text '("(def" "makunbound" "(setf *" "(setq *"))
                   (%has-calls-p text))
          (setq %*any-skills* t)
          (dolist (call (%listed (%field (%parsed-message i) "tool_calls")))
            (%model-within (%loading-time) "%REPLAY" (%call-form call))))))))

(defun %save-skills (removals-only)
  "Write what has changed into the file as it is now, which a person may have edited meanwhile."
  (when (and (or %*any-skills* (> %*calls* 0) (eq %*mode* :prompt)) (not (%no-memory-p)))
    (let* ((%*sealed* t)
           (changed (%model "%FIND-CHANGES" (if removals-only "removals" ""))))
      (cond ((consp changed) (%notice "the skills were not saved: ~a" (car changed)))
            ((> (%size changed) 0) (%with-lock '%write-skills))))))

(defun %write-skills ()
  (let ((old (%read-text (%skills-path))))
    (unless old                         ; what was recovered must not vanish behind a new file
      (%model "%FIND-CHANGES" ""))
    (let ((new (%model "%MERGE-CHANGES" (or old ""))))
      (cond ((consp new) (%notice "the skills were not saved: ~a" (car new)))
            ((or (equal new old) (%save-text (%skills-path) new))
             (when (equal (or old "") %*skills-text*)
               (setq %*skills-text* new))
             (%model "%CHANGES-SAVED" ""))))
    ""))

;;; Telling the model

(defun %skills-note ()
  "List the Markdown skills, and the definitions that the verbatim messages do not show. Leaving
those out keeps the system message the same, and cached, when the model defines something."
  (let* ((known (and (or %*any-skills* (> %*calls* 0) (not (eq %*mode* :question)))
                     (%model "%SKILL-LINES" "")))
         (lines (%append (%document-lines)
                         (and (stringp known) (> (%size known) 0) (%unseen (%lines known))))))
    (if lines
        (%join %newline %newline "You have these skills already; (skills) lists them all." %newline
               (%clip-tokens (%joined lines %newline) (floor %*context* 6)))
        "")))

(defun %unseen (lines)
  (let ((seen (%new-table 'equal)) (end (%size %*messages*)))
    (loop for i from (%reach end (%cut) %*context*) below end
          when (%has-calls-p (%message-text i))
            do (%note-defined-names (%case (%message-text i) nil) seen))
    (loop for line in lines
          for (name description) = (multiple-value-list (%cut-at (string (code-char 9)) line))
          unless (gethash name seen) collect (or description name))))

(defun %note-defined-names (text seen)
  (dolist (opening '("(def" "(set"))
    (loop for start = (%search opening text 0) then (%search opening text (1+ start))
          while start
          do (let ((words (%split (%slice text start (min (%size text) (+ start 100)))
                                  '(#\Space #\( #\) #\\) t)))
               (setf (gethash (second words) seen) t)))))

;;; Markdown skills

(defun %documents ()
  "Return (name . path) for each skills/NAME.md and skills/NAME/SKILL.md beside the memory."
  (let ((folder (%join (%folder-of %*memory*) "skills/")))
    (%collecting
      (dolist (name (and (not (%no-memory-p)) (%file-kind folder) (%folder-names folder)))
        (let* ((plain (%ends-with-p ".md" name))
               (path (%join folder name (if plain "" "/SKILL.md"))))
          (when (eq (%file-kind path) :file)
            (%collect (cons (if plain (%slice name 0 (- (%size name) 3)) name) path))))))))

(defun %document-lines ()
  (%map (lambda (document)
          (format nil "(skill ~s) returns instructions: ~a" (car document)
                  (%one-line (%description (%reply-text (or (%os-or-nil "files" "read"
                                                                        (cdr document))
                                                            "")))
                             300)))
        (%documents)))

(defun %description (text)
  "Return the description in the front matter of TEXT, or else its first heading and line."
  (let* ((lines (%lines (remove-if (lambda (char) (%memq (%id char) '(13 65279))) text)))
         (front (and (equal (car lines) "---") (position "---" lines :test #'equal :start 1)))
         (given (member "description:" (subseq lines 0 (or front 0)) :test #'%starts-with-p))
         (body (remove "" (nthcdr (if front (1+ front) 0) lines) :test #'equal)))
    (string-trim (%quotes "#>|- '")
                 (%joined (if given
                              (cons (%from (car given) 12)
                                    (loop for line in (cdr given)
                                          while (%starts-with-p " " line) collect line))
                              (subseq body 0 (min (length body)
                                                  (if (%starts-with-p "#"
                                                                      (or (car body) "")) 2 1))))
                          " "))))
